"""Sealed backups, with real rclone, a real S3 server and a real PostgreSQL."""

from dataclasses import replace

import pytest

from kube_sandbox.tools import tool
from support.backups import FOLDER, ORIGIN, Operation, refusal, succeeded
from support.s3 import running_bucket

NAME = FOLDER.removeprefix("/backups/")
FIRST, SECOND = "a first key with 'quotes' and $igns", "-a second key that is long enough"
# In the dump, in secrets.yml, and in the manifest.
PLANTED = [b"0195_EE", b"c2F2ZWQta2V5", b"saved-key", ORIGIN.encode(), b"PGDMP"]


@pytest.fixture(scope="module")
def rclone():
    return {"programs": tool("rclone").parent}


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def test_a_sealed_claim_holds_nothing_readable_and_opens_with_an_earlier_key(
    server, database, volume, rclone
):
    backup = Operation(
        volume, database, on_claim={"key": FIRST}, use_db_compression=False, verify=True, **rclone
    )
    said = succeeded(backup.backup()).said
    stored = b"".join(file.read_bytes() for file in (volume / NAME).iterdir())
    assert "verification=passed" in said and not [word for word in PLANTED if word in stored]
    assert succeeded(backup.backup()).said == said

    assert "name the Secret with its key in encryption_secret" in refusal(Operation(volume).check())
    stranger = Operation(volume, on_claim={"key": SECOND}, **rclone)
    assert refusal(stranger.check()).startswith("[WrongEncryptionKey] No key")
    assert [(item.sealed, item.problem) for item in stranger.listing()] == [(True, "no key given opens it")]

    target = server.new_database()
    restore = Operation(volume, target, on_claim={"key": SECOND, "old": f"\r\n {FIRST} \r\n"}, **rclone)
    assert [(item.folder, item.problem) for item in restore.listing()] == [(NAME, "")]
    assert succeeded(restore.check()).facts.is_sealed
    succeeded(restore.load())
    assert server.sql("table main_lines", target) == "tüft"
    succeeded(backup.remove(FOLDER))
    assert not list(volume.iterdir())


@pytest.mark.slow
def test_any_change_to_a_sealed_backup_stops_its_check(database, volume, rclone):
    operation = Operation(volume, database, on_claim={"key": FIRST}, **rclone)
    succeeded(operation.backup())
    other = (volume / NAME / "awx_object.bin").read_bytes()
    for file in sorted((volume / NAME).iterdir()):
        whole = file.read_bytes()
        # A file that is cut at the end of a block, here its header, is still a sound one to rclone.
        changes = [flipped(whole, len(whole) // 2), whole[:32], other, None]
        for changed in changes[:1] if file.suffix != ".bin" else (item for item in changes if item != whole):
            file.write_bytes(changed) if changed else file.unlink()
            assert refusal(operation.check()).startswith(("[BackupDamaged]", "[WrongEncryptionKey]")), file
        file.write_bytes(whole)
    succeeded(operation.check())


@pytest.mark.slow
@pytest.mark.parametrize("on_claim", [None, {"key": SECOND}], ids=["plain claim", "sealed claim"])
def test_a_sealed_copy_is_downloaded_once_and_checked_before_the_load(
    server, database, volume, tmp_path_factory, rclone, on_claim
):
    with running_bucket(tmp_path_factory.mktemp("bucket")) as bucket:
        reach = {"bucket": bucket, "seal": {"key": FIRST}, **rclone}
        backup = Operation(volume, database, on_claim=on_claim, use_db_compression=False, **reach)
        succeeded(backup.backup())
        copy, fetched = f"s3:{backup.s3.location()}/{NAME}-{backup.uid[:8]}", tmp_path_factory.mktemp("raw")
        bucket.rclone("copy", copy, fetched)
        stored = b"".join(file.read_bytes() for file in fetched.iterdir())
        assert len(stored) > 5000 and not [word for word in PLANTED if word in stored]
        assert "s3.encryption_secret" in refusal(Operation(volume, bucket=bucket, **rclone).check())

        server.sql("insert into main_event (hour, line) values (1, 'later')", database)
        restore, dump = Operation(volume, database, **reach), fetched / "tower.db.bin"
        whole = dump.read_bytes()
        dump.write_bytes(flipped(whole, 4000))
        bucket.rclone("copy", "--ignore-times", fetched, copy)
        assert succeeded(restore.check()).facts.migration == "0195"  # so it has not read the dump
        assert refusal(restore.load()).startswith("[BackupDamaged]")
        assert (
            server.sql(
                "select count(*), (select count(*) from pg_namespace where nspname ~ '^awx') from main_event",
                database,
            )
            == "2|0"
        )

        dump.write_bytes(whole)
        bucket.rclone("copy", "--ignore-times", fetched, copy)
        succeeded(restore.load())
        assert server.sql("table main_lines", database) == "tüft"
        assert [(item.sealed, item.problem) for item in restore.listing()] == [(True, "")]
        succeeded(backup.remove(FOLDER, copy.replace(":", "://")))
        assert bucket.files() == []


@pytest.mark.slow
def test_a_copy_has_one_form_only_and_a_sealed_one_cannot_be_replaced(
    database, volume, tmp_path_factory, rclone
):
    with running_bucket(tmp_path_factory.mktemp("bucket")) as bucket:
        plain, sealed = (
            Operation(volume, database, bucket=bucket, seal=keys, **rclone) for keys in (None, {"key": FIRST})
        )
        sealed.jobs, sealed.uid = replace(sealed.jobs, uid=plain.uid), plain.uid

        def check(sealed_by):
            place = sealed._source(FOLDER).model_copy(update={"sealed_by": sealed_by})
            return sealed._run(sealed.jobs.check(place))

        for operation, suffixes in [(plain, 0), (sealed, 6), (plain, 0), (sealed, 6)]:
            succeeded(operation.backup())
            assert (len(bucket.files()), sum(name.endswith(".bin") for name in bucket.files())) == (
                7 if suffixes else 6,
                suffixes,
            )
            if operation is plain:
                assert "replaced by readable ones" in refusal(check(plain.uid))
        succeeded(check(plain.uid))
        assert "replaced by another backup's" in refusal(check("another-uid"))
