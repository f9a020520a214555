"""Backups and their schedule in a namespace that a test lays out, with no cluster."""

import json
import uuid
from datetime import UTC, datetime, timedelta

from awx_operator.controllers.backup.making import Backup
from awx_operator.controllers.backup.removal import BackupRemoval
from awx_operator.controllers.schedule.steps import SCHEDULE_LABEL, Schedule
from awx_operator.core.objects import manifest, timestamp
from awx_operator.spec.environment import Environment
from support.awx_offline import Observed

NOW = datetime(2024, 7, 10, 12, 30, tzinfo=UTC)


RESULT = "awx.ansible.com/result"


def merge(item, changes):
    for change in changes:
        if change["mode"] == "patch" and change["object"]["metadata"]["name"] == item["metadata"]["name"]:
            item["metadata"]["annotations"] |= change["object"]["metadata"].get("annotations", {})
    return item


class Site:
    """A namespace in a cluster, with a backup claim."""

    def __init__(self, namespace="team", cluster="old", volume=None):
        self.namespace = namespace
        self.objects = [
            manifest("ConfigMap", "kube-root-ca.crt", data={"ca.crt": cluster}),
            manifest(
                "PersistentVolumeClaim",
                "vault",
                spec={"volumeName": volume or f"pvc-{uuid.uuid4()}"},
                status={"phase": "Bound"},
            ),
        ]

    def add(self, item, created, uid=None):
        identity = {"uid": uid or str(uuid.uuid4()), "creationTimestamp": timestamp(created)}
        metadata = json.loads(json.dumps(item["metadata"])) | identity | {"namespace": self.namespace}
        self.objects.append(item | {"metadata": {"annotations": {}} | metadata})
        return self.objects[-1]

    def receive(self, item, at=NOW):
        return self.add({key: value for key, value in item.items() if key != "status"}, at)

    def plan(self, kind, item):
        return kind(item, Observed(self.objects), Environment({}))

    def finished(self, days=8, *, s3=None, upstreams=False, uid=None, seen=True, **status):
        """As upstream or the first release left it, and then `seen` by this operator."""
        made, name, uid = NOW - timedelta(days=days, minutes=30), f"b{days}", uid or str(uuid.uuid4())
        folder = made.strftime("/backups/tower-openshift-backup-%Y-%m-%d-%H%M%S")
        status |= {"backupClaim": "vault", "backupDirectory": folder}
        if not upstreams and status.get("verified") is not False:
            status["completionTime"] = timestamp(made + timedelta(minutes=1))
        if s3:
            status["s3URL"] = f"s3://vault/{folder.rpartition('/')[2]}-{uid[:8]}"
        notes = {} if upstreams else {RESULT: json.dumps({"of": name, "status": status})}
        spec = {"deployment_name": "demo", "clean_backup_on_delete": True, "s3": s3}
        item = manifest("AWXBackup", name, {SCHEDULE_LABEL: "s"}, notes, spec=spec, status=status)
        item = self.add(item, made, uid)
        return merge(item, self.plan(Backup, item).conclusion().changes) if seen else item

    def schedule(self, now=NOW, **spec):
        resource = manifest("AWXBackupSchedule", "s", spec={"deployment_name": "demo", "schedule": "@daily"})
        resource["spec"] |= spec
        resource["metadata"] |= {"namespace": self.namespace, "creationTimestamp": timestamp(NOW)}
        return Schedule(resource, Observed(self.objects), None, now)

    def pruned(self, now=NOW, **spec):
        changes = self.schedule(now, **spec).pruning().changes
        for item in self.objects:
            if item["kind"] == "AWXBackup":
                merge(item, changes)
        return [change["object"]["metadata"]["name"] for change in changes if change["mode"] == "delete"]

    def removal(self, item):
        changes = self.plan(BackupRemoval, item).removal().changes
        return next((change["object"] for change in changes if change["mode"] == "create"), None)

    def removes(self, item):
        pod = (self.removal(item) or {"spec": {"template": {"spec": {}}}})["spec"]["template"]["spec"]
        return [step["name"] for step in pod.get("initContainers", []) + pod.get("containers", [])]
