"""The commands that reach a bucket, with real rclone and a real S3 server."""

import re
import time

import pytest

from awx_operator.manifests.operation_jobs import Maker
from kube_sandbox.tools import tool
from support.backups import FOLDER, ORIGIN, Operation, refusal, succeeded
from support.s3 import KEYS, running_bucket

pytestmark = pytest.mark.slow

NAME = FOLDER.removeprefix("/backups/")


@pytest.fixture
def bucket(tmp_path_factory):
    with running_bucket(tmp_path_factory.mktemp("bucket")) as bucket:
        yield bucket


def test_a_backup_from_before_dump_txt_restores_from_its_claim_and_from_a_bucket(
    server, database, volume, bucket
):
    """Simulated: the two files that such a backup lacks are taken out of a new one."""
    succeeded(Operation(volume, database).backup())
    for name in ("dump.txt", "resources.yml"):
        (volume / NAME / name).unlink()
    manifest = volume / NAME / "manifest.yml"
    manifest.write_text(re.sub(r"  (dump.txt|resources.yml): .*\n", "", manifest.read_text()))
    bucket.rclone("copy", volume, f"s3:vault/{volume.parent.name}")
    for reach in ({}, {"bucket": bucket, "seal": {"key": "a key that has come since"}}):
        restore = Operation(volume, target := server.new_database(), programs=tool("rclone").parent, **reach)
        facts = succeeded(restore.check()).facts
        assert (facts.migration, facts.is_sealed) == ("0195", False)
        succeeded(restore.load())
        assert server.sql("table main_lines", target) == "tüft"


def test_a_backup_is_uploaded_restored_from_the_bucket_alone_and_deleted(server, database, volume, bucket):
    reach = {"bucket": bucket, "programs": tool("rclone").parent}
    wrong = Operation(volume, database, keys=KEYS | {"AWS_SECRET_ACCESS_KEY": "wrong"}, **reach)
    said = refusal(wrong.backup())
    assert said.startswith("[ObjectStoreFailed]") and "403" in said and bucket.files() == []
    assert "[ObjectStoreFailed]" in refusal(wrong.check())

    # With its Secret mended, as `echo | base64` would, the same backup only has its upload left to do.
    backup = Operation(volume, database | {"port": "1"}, keys={k: f"{v}\n" for k, v in KEYS.items()}, **reach)
    backup.jobs = type(backup.jobs)(**vars(backup.jobs) | {"uid": wrong.uid})
    succeeded(backup.backup())
    copy = f"{NAME}-{wrong.uid[:8]}"
    files = [
        f"{copy}/{name}"
        for name in ("awx_object", "dump.txt", "manifest.yml", "resources.yml", "secrets.yml", "tower.db")
    ]
    assert bucket.files(backup.s3.prefix) == files

    target = server.new_database()
    restore = Operation(volume, target, **reach)
    assert f"has no folder monday; its newest are: {copy}" in refusal(restore.check("/backups/monday"))
    succeeded(restore.check())
    succeeded(restore.load())
    assert server.sql("table main_lines", target) == "tüft"

    # Another instance's backup of the same second, under the same prefix.
    (elsewhere := volume.with_name("elsewhere")).mkdir()
    twin = Operation(elsewhere, database, **reach)
    succeeded(twin.backup())
    assert "[BackupMissing]" in refusal(restore.check())
    succeeded(restore.check(f"/backups/{copy}"))
    succeeded(twin.remove())
    assert bucket.files(backup.s3.prefix) == files

    # Its successor in another cluster leaves the copy for as long as the first cluster uploads any.
    successor, url = Operation(volume, **reach), f"s3://{backup.s3.location()}/{copy}"
    last_week = int(time.time()) - 7 * 86400
    succeeded(successor.remove(FOLDER, url, Maker(wrong.uid, origin=ORIGIN, silent_since=last_week)))
    assert bucket.files(backup.s3.prefix) == files
    bucket.rclone("touch", "--timestamp=240702", f"{url.replace('//', '')}/manifest.yml")
    succeeded(successor.remove(FOLDER, url, Maker(wrong.uid, origin=ORIGIN, silent_since=last_week)))
    assert bucket.files() == []
    succeeded(backup.remove(FOLDER, url))
    assert bucket.files() == [] and list(volume.iterdir()) == list(elsewhere.iterdir()) == []
