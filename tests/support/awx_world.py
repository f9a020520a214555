"""A simulated namespace in memory, in which a test chooses when each step is taken and each Job ends.

It is for orders of events that a real API server cannot be made to give. It checks no object.
"""

import copy
import itertools

from ansible_operator.apply.manifests import merge_patched
from awx_operator.core.objects import is_finished, manifest, name_of, owned_by
from awx_operator.instance.lock import Lock
from support.awx_offline import Observed


class World(Observed):
    def __init__(self):
        self.objects, self._numbers = {}, itertools.count()
        super().__init__(self.objects.values())

    def add(self, item, owner=None):
        item, number = copy.deepcopy(item), next(self._numbers)
        moment = f"2024-01-01T{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}Z"
        stamps = {"uid": f"uid-{number}", "namespace": "team", "generation": 1, "creationTimestamp": moment}
        if owner:
            stamps["ownerReferences"] = [{"kind": owner["kind"], **owner["metadata"]}]
        return self.put(item | {"metadata": stamps | item["metadata"]})

    def put(self, item):
        """Workloads are always rolled out."""
        if item["kind"] in ("Deployment", "StatefulSet"):
            item["spec"].setdefault("replicas", 1)
            item["status"] = dict.fromkeys(["replicas", "readyReplicas"], item["spec"]["replicas"])
        self.objects[item["kind"], name_of(item)] = item
        return item

    def get(self, item):
        return self.objects.get((item["kind"], name_of(item)))

    def patch(self, item, body):
        return self.put(merge_patched(self.get(item), body))

    def delete(self, item):
        del self.objects[item["kind"], name_of(item)]
        for child in [child for child in self.objects.values() if owned_by(child, item)]:
            self.delete(child)

    def all(self, kind):
        return [item for item in self.objects.values() if item["kind"] == kind]

    @property
    def lock(self):
        return Lock.found_in(self.objects.get(("ConfigMap", "demo-operation")))

    def exec_output(self, pod, container, command):
        return b"/dev/sdb 8000000 1000000 7000000 12% /data"

    def advance(self, job, outcome="Complete"):
        """As the Job controller and a node would. Returns whether there was anything to do."""
        pod = self.objects.get(("Pod", name_of(job)))
        if is_finished(job):
            if has_expiry := job["spec"].get("ttlSecondsAfterFinished", 31) <= 30:
                self.delete(job)
            return has_expiry
        if job["spec"].get("activeDeadlineSeconds") == 1:
            outcome = "Failed"
        elif not pod:
            template = job["spec"]["template"]
            labels = template["metadata"]["labels"] | {"job-name": name_of(job)}
            running = manifest(
                "Pod", name_of(job), labels, spec=template["spec"], status={"phase": "Running"}
            )
            return bool(self.add(running, job))
        self.patch(job, {"status": {"conditions": [{"type": outcome, "status": "True"}]}})
        if pod:
            self.patch(pod, {"status": {"phase": "Succeeded" if outcome == "Complete" else "Failed"}})
        return True


class Run:
    """What the operator does for one run of one resource."""

    def __init__(self, world, resource):
        self.world, self.resource = world, resource
        self.findings, self.status, self.conditions, self.is_superseded = [], {}, {}, False

    def apply(self, changes, *, is_trial=False):
        world, before = self.world, dict(self.world.objects)
        for change in [] if is_trial else changes:
            wanted, mode = change["object"], change["mode"]
            live, meant = world.get(wanted), wanted["metadata"].get("uid")
            if meant and (live["metadata"]["uid"] != meant if live else mode == "patch"):
                self.is_superseded = True
                break
            if not live and mode in ("apply", "create"):
                world.add(wanted, self.resource if change["owned"] and world.get(self.resource) else None)
            elif live and mode == "apply":
                world.put(copy.deepcopy(wanted) | {"metadata": live["metadata"] | wanted["metadata"]})
            elif live and mode == "patch":
                world.patch(live, wanted)
            elif live and mode == "delete":
                world.delete(live)
        return before != world.objects

    def set_status(self, fields, conditions):
        self.status |= fields
        self.conditions |= {item.type: item for item in conditions}

    def report(self, findings, next_run_within):
        self.findings += findings

    @property
    def has_ended(self):
        return self.is_superseded or any(finding.severity != "warning" for finding in self.findings)

    def finish(self):
        """Writes the status, with the condition that the findings give."""
        types = {"stalled": "Stalled", "waiting": "Reconciling"}
        said = [
            (kind, item.reason, item.message)
            for key, kind in types.items()
            for item in self.findings
            if item.severity == key
        ]
        otherwise = ("Reconciling", "Superseded", "") if self.is_superseded else ("Ready", "Ready", "")
        kind, reason, message = next(iter(said), otherwise)
        if self.world.get(self.resource):
            conditions = [{"type": kind, "status": "True", "reason": reason, "message": message}]
            conditions += [
                {"type": item.type, "status": str(item.holds), "reason": item.reason, "message": item.message}
                for item in self.conditions.values()
            ]
            self.world.patch(self.resource, {"status": self.status | {"conditions": conditions}})
