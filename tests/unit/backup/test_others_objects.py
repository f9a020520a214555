"""Objects under the names in which backups and restores keep their records. The plans are pure."""

import pytest

from awx_operator.archive import restore_ledger
from awx_operator.controllers.backup.making import Backup
from awx_operator.controllers.restore.switching import Restore
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import manifest
from awx_operator.spec.environment import Environment
from support.awx_offline import Observed
from support.awx_scene import Scene

OURS = {"app.kubernetes.io/part-of": "it", "app.kubernetes.io/managed-by": "awx-operator"}


def plan(kind, *objects, **body):
    scene = Scene()
    spec = {"deployment_name": "demo"} | ({"backup_name": "b"} if kind is Restore else {})
    resource = scene.add(manifest(kind.kind, "it", **{"spec": spec} | body))
    resource["metadata"]["namespace"] = "team"
    for item in objects:
        scene.add(item)
    return kind(resource, Observed([scene.resource, *scene.objects.values()]), Environment({}))


@pytest.mark.parametrize(
    ("operation", "kind", "name"),
    [
        (Backup, "Secret", "it-backup-files"),
        (Restore, "Secret", "it-restore-files"),
        (Restore, "Secret", "demo-before-restore"),
        (Restore, "ConfigMap", "demo-finished-restores"),
    ],
)
def test_another_applications_object_is_a_conflict(operation, kind, name):
    with pytest.raises(Stalled, match=f"{kind} {name} is not this operator's"):
        plan(operation, manifest(kind, name)).input_findings()


@pytest.mark.parametrize(("labels", "goes"), [(OURS, True), ({}, False)])
def test_files_that_came_back_without_their_owner_go_and_anothers_stay(labels, goes):
    finished = plan(Restore, manifest("Secret", "it-restore-files", labels), status={"restoreComplete": True})
    deletions = [change for change in finished.conclusion().changes if change["mode"] == "delete"]
    assert [change["owned"] for change in deletions] == [False] * goes


def test_a_finished_restore_that_is_edited_vouches_for_no_other_backup():
    restore = Scene().add(manifest("AWXRestore", "it", spec={"backup_name": "a"}))
    ledger = restore_ledger.entering_finished(Observed([]), "demo", restore)[0]["object"]
    restore["spec"] = {"backup_name": "b"}
    assert restore_ledger.entering_finished(Observed([ledger]), "demo", restore) == []
