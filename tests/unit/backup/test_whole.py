"""What a backup keeps beside the database, and the Secrets in which it travels."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from awx_operator.archive import parcel
from awx_operator.archive.listing import backups_in
from awx_operator.archive.surroundings import Homecoming, surroundings_of, waiting_for_release
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import manifest, secret_values
from awx_operator.manifests.backup_files import Manifest, Snapshot
from support.awx_offline import Observed
from support.backups import saved, snapshot

SIZES = st.sampled_from([0, 1, 450_000, 899_999, 900_000, 900_001, 2_700_000])
MARKS = {
    "labels": {"team": "ops", "app.kubernetes.io/instance": "argo-app", "awx.ansible.com/shard": "a"},
    "annotations": {
        "awx.ansible.com/fs-group": "none",
        "awx.ansible.com/hold": "all",
        "awx.ansible.com/rotate-secret-key": "1",
        "awx.ansible.com/restored": "uid",
        "ansible.sdk.operatorframework.io/paused": "true",
        "meta.helm.sh/release-name": "awx",
        "kubectl.kubernetes.io/last-applied-configuration": "{}",
    },
}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.sampled_from(["awx_object", "secrets.yml", "dump.txt", "place"]), SIZES, min_size=1)
)
def test_files_of_any_size_come_out_of_their_secrets_as_they_went_in(sizes):
    files = {name: (f"{name} 0123456789".encode() * size)[:size] for name, size in sizes.items()}
    secrets = parcel.packed("x" * 253, {}, files)
    assert all(sum(map(len, secret_values(item).values())) < 2**20 for item in secrets)
    assert parcel.unpacked(secrets[-1], Observed(secrets)) == files
    # As a pod sees them, and joins them.
    mounted = dict(sorted(entry for item in secrets for entry in secret_values(item).items()))
    assert {
        name: b"".join(part for key, part in mounted.items() if key.startswith(name)) for name in files
    } == files
    assert parcel.unpacked(secrets[-1], Observed(secrets[1:])) == ({} if secrets[1:] else files)


def test_secrets_of_several_megabytes_are_saved_and_too_many_are_refused():
    large = snapshot(**{f"s{n}": saved(f"s{n}", value="x" * 10**6) for n in range(3)})
    assert Snapshot.read(large.for_job(Manifest())) == large
    with pytest.raises(Stalled, match="over 32 MiB"):
        snapshot(huge=saved("huge", value="x" * 26 * 10**6)).for_job(Manifest())


@pytest.fixture
def site():
    awx = manifest("AWX", "demo", **MARKS)
    awx["metadata"]["namespace"] = "team"
    objects = [
        manifest("AWXMeshIngress", "demo-hop", **MARKS, spec={"deployment_name": "demo"}),
        manifest("AWXBackupSchedule", "nightly", spec={"deployment_name": "demo", "schedule": "@daily"}),
        manifest("AWXBackupSchedule", "others", spec={"deployment_name": "other"}),
    ]
    files = Snapshot("demo", {}, {}, [], surroundings_of(awx, Observed(objects))).files()
    return Snapshot.read(files), Observed(objects)


def test_marks_come_back_but_not_those_of_the_moment_or_of_anothers_deployer(site):
    assert Homecoming(site[0], "demo", "team").marks() == {
        "labels": {"team": "ops", "app.kubernetes.io/instance": "argo-app"},
        "annotations": {"awx.ansible.com/fs-group": "none", "meta.helm.sh/release-name": "awx"},
    }
    for name, namespace in [("copy", "team"), ("demo", "rescue")]:
        marks = Homecoming(site[0], name, namespace).marks()
        assert marks == {"labels": {"team": "ops"}, "annotations": {"awx.ansible.com/fs-group": "none"}}


def test_a_copy_beside_its_original_gets_companions_of_its_own_which_wait_for_its_release(site):
    made = [
        change["object"] for change in Homecoming(site[0], "copy", "team").companions(site[1], is_copy=True)
    ]
    assert [(item["metadata"]["name"], item["spec"]["deployment_name"]) for item in made] == [
        ("copy-hop", "copy"),
        ("copy-nightly", "copy"),
    ]
    copy_of = {"awx.ansible.com/copy-of": "{}"}
    held = manifest("AWX", "copy", annotations=copy_of | {"awx.ansible.com/hold": "all"})
    assert [finding.reason for item in made for finding in waiting_for_release(item, held)] == [
        "Held",
        "Held",
    ]
    assert not waiting_for_release(made[0], manifest("AWX", "copy", annotations=copy_of))
    assert not waiting_for_release(manifest("AWXBackupSchedule", "made-by-hand"), held)


def test_a_listing_tells_upstreams_backups_from_unfinished_ones_and_from_other_folders():
    folders = {
        "tower-openshift-backup-2023-01-02-03:04:05": ["tower.db", "awx_object", "secrets.yml"],
        "tower-openshift-backup-2024-01-02-030405-0a1b2c3d": ["tower.db.bin"],
        "my copy": ["tower.db", "awx_object", "secrets.yml", "projects.tar.gz", "manifest.yml"],
        "photos": ["cat.png"],
    }
    lines = [f"file 10 {folder}/{file}" for folder, files in folders.items() for file in files]
    found = backups_in("\n".join([*lines, 'note my copy flaw: "WrongKey: its key: no"', "Progress: x"]))
    assert [(item.time, item.bytes, item.projects, item.problem) for item in found] == [
        ("", 50, True, "WrongKey"),
        ("2023-01-02T03:04:05Z", 30, False, ""),
        ("2024-01-02T03:04:05Z", 10, False, "unfinished"),
    ]


def test_a_deleted_schedule_whose_backups_were_kept_comes_back_suspended(site):
    def suspended(*objects):
        changes = Homecoming(site[0], "demo", "team").companions(Observed(list(objects)), is_copy=False)
        return [change["object"]["spec"].get("suspend") for change in changes]

    assert suspended() == [None, None]
    assert suspended(manifest("AWXBackup", "old", {"awx.ansible.com/schedule": "nightly"})) == [None, True]
