"""Backups that upstream has finished are taken over with no run, and end as a run would leave them."""

import json

import pytest

from ansible_operator.controller.triggers import PAUSE_ANNOTATION
from awx_operator.archive.record import FOLDER_FORMAT
from awx_operator.core.objects import created_at, manifest
from kube_sandbox.process import OperatorProcess
from support.awx import CRDS, OPERATOR, Backup
from support.backup_site import RESULT

FINALIZERS = ["awx.ansible.com/finalizer"]
ENDED = {
    "status": "True",
    "reason": "Successful",
    "message": "",
    "lastTransitionTime": "2024-01-01T00:00:00Z",
}


def leave(client, namespace, name, *, status=None, **metadata):
    resource = manifest("AWXBackup", name, spec={"deployment_name": "gone"})
    resource["metadata"] |= {"finalizers": FINALIZERS} | metadata
    folder = (created_at(client.create(resource, namespace))).strftime(FOLDER_FORMAT)
    conditions = [ENDED | {"type": type_} for type_ in ("Running", "Successful")]
    status = {"backupClaim": "vault", "backupDirectory": folder, "conditions": conditions} | (status or {})
    client.patch(
        resource["apiVersion"], "AWXBackup", name, namespace, {"status": status}, subresource="status"
    )
    return Backup(client, namespace, name)


def state(client, backup):
    """Without what tells one backup from another."""
    resource = client.get("awx.ansible.com/v1beta1", "AWXBackup", backup.name, backup.namespace)
    status, metadata = resource["status"], resource["metadata"]
    words = {c["type"]: (c["status"], c["reason"], c["message"]) for c in status.pop("conditions")}
    text = json.dumps([words, status, json.loads(metadata.get("annotations", {}).get(RESULT, "{}"))])
    for own in (metadata["uid"], status["backupDirectory"], status["completionTime"], backup.name):
        text = text.replace(own, "own")
    return json.loads(text)


@pytest.mark.slow
def test_they_end_as_after_a_run_and_any_that_has_more_to_it_gets_one(sandbox, namespace):
    client = sandbox.client
    client.install_crds(CRDS)
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
        "volumeName": "v",
    }
    client.create(manifest("PersistentVolumeClaim", "vault", spec=claim), namespace)
    plain = leave(client, namespace, "plain")
    twin = leave(client, namespace, "twin", finalizers=[])  # for which it needs a run
    paused = leave(client, namespace, "paused", annotations={PAUSE_ANNOTATION: "true"})
    unproven = leave(client, namespace, "unproven", status={"verified": False})
    folderless = leave(client, namespace, "folderless", status={"backupDirectory": None})

    command, env = [*OPERATOR, "--zap-log-level=debug"], {"WATCH_NAMESPACE": namespace}
    with OperatorProcess(command, kubeconfig=sandbox.kubeconfig, env=env) as operator:
        for backup in (twin, paused, unproven, folderless):
            operator.wait_for_log("Run finished", name=backup.name)
        operator.wait_for_log("Taken over without a run", name="plain")
        assert not operator.find_logs("Run started", name="plain")
        assert state(client, plain) == state(client, twin.wait_until_ready())
        assert state(client, plain)[2]["volume"] == "v"
        assert operator.metric("awx_backup_success_timestamp_seconds", name="plain")
        unproven.wait_for("Stalled", "VerificationFailed")
    for backup in (plain, twin, paused, unproven, folderless):
        backup.patch("AWXBackup", backup.name, {"metadata": {"finalizers": None}})
