"""The Job that deletes the files of a backup that came back, with its real command."""

import json
from datetime import timedelta

import pytest

from support.awx_containers import Pod
from support.awx_offline import secret
from support.backup_site import NOW, RESULT, Site
from support.backups import FOLDER, Operation, succeeded
from support.s3 import KEYS

ID = "0b1c2d3e-0000-4000-8000-123456789abc"


def mounted(volume, root="/", source="/dev/sdb"):
    """Simulated: the volumes of a pod whose kernel tells this of the claim's mount."""
    (process := volume.with_name("self")).mkdir(exist_ok=True)
    (process / "mountinfo").write_text(f"9 8 0:5 {root} {volume} rw master:1 - any {source} rw\n")
    return {"/backups": volume, "/proc/self": process}


@pytest.mark.parametrize(
    ("root", "source", "stays"),
    [
        ("/", "nas:/exports/backups", True),
        ("/srv/demo-backup-claim", "/dev/sda1", True),
        ("/", f"nas:/exports/team-backups-pvc-{ID}", False),
        (f"/opt/local-path/pvc-{ID}_team", "/dev/sda1", False),
    ],
)
def test_a_copy_deletes_no_folder_on_a_volume_that_may_be_the_originals(
    database, volume, root, source, stays
):
    made, site = Operation(volume, database), Site("clone")
    succeeded(made.backup())
    pod = Pod(
        site.removal(site.receive(Site().finished(uid=made.uid))), [], volumes=mounted(volume, root, source)
    )
    assert pod.run().returncode == 0
    assert (any(volume.iterdir()), pod.said) == (stays, "kept=shared\n" * stays)


@pytest.mark.parametrize("seen", [True, False])
def test_a_backup_that_came_back_frees_its_folder(database, volume, seen):
    made = Operation(volume, database)
    succeeded(made.backup())
    size, site = (volume / FOLDER.removeprefix("/backups/") / "tower.db").stat().st_size, Site()
    for backup, left in [
        (Site().finished(seen=seen, sizeBytes=size + 1), 1),  # another's of the same second
        (Site().finished(seen=seen, sizeBytes=size, uid=made.uid), 0),
    ]:
        job = site.removal(site.receive(backup))
        assert Pod(job, [], volumes=mounted(volume)).run().returncode == 0
        assert len(list(volume.iterdir())) == left
        site.objects.pop()


def test_in_a_new_cluster_a_schedule_waits_and_prunes_only_if_the_old_one_is_silent(database, volume):
    old, new, later = Site(volume="nfs"), Site(cluster="new", volume="nfs"), NOW + timedelta(days=9)
    made = Operation(volume, database)
    succeeded(made.backup())
    inherited = new.receive(old.finished(uid=made.uid))
    new.finished(-1)
    assert new.pruned(NOW + timedelta(days=7), keep_count=1) == []
    assert new.pruned(later, keep_count=1, schedule="@weekly") == []
    assert new.pruned(later, keep_count=1) == ["b8"]

    sign_of_life = volume / "tower-openshift-backup-2024-07-18-120000"
    sign_of_life.mkdir()
    origin = json.loads(inherited["metadata"]["annotations"][RESULT])["origin"]
    for writer, left in [(origin, 2), ("elsewhere", 1)]:
        (sign_of_life / "manifest.yml").write_text(f'origin: "{writer}"\n')
        pod = Pod(new.removal(inherited), [secret("s3", KEYS)], volumes={"/backups": volume})
        assert pod.run().returncode == 0 and len(list(volume.iterdir())) == left

    # The schedule's word is for that resource alone.
    third = Site(cluster="third", volume="nfs")
    assert third.removes(third.receive(inherited)) == []
