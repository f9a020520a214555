"""A simulated AWX at work in a simulated namespace: its pods, its jobs, its data, and the operator's Jobs.

It asserts the promises at every move, so that a test only has to choose the order of events.
"""

import json
import random
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from awx_operator.core.objects import (
    condition,
    is_finished,
    label,
    manifest,
    name_of,
    pod_spec,
    secret_values,
    timestamp,
)
from awx_operator.instance.state import State
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.manifests.parts import checksum, secret
from awx_operator.plugins.plans import PLANS
from awx_operator.spec.environment import Environment
from awx_operator.workflow.steps import Walk
from support.awx_world import Run, World
from support.paths import ROOT
from support.roles import steps_in

ROLES = {"AWX": "installer", "AWXBackup": "backup", "AWXRestore": "restore"}
STEPS = {kind: list(steps_in(ROOT / "roles" / role / "tasks/main.yml")) for kind, role in ROLES.items()}
REVISION = "deployment.kubernetes.io/revision"
AWX = manifest("AWX", "demo")
OLD, NEW = "awx:24.5.0", "awx:24.6.1"
RUNNING = {"running": {"startedAt": "2024-01-01T00:00:00Z"}}


@dataclass(frozen=True)
class Data:
    schema: str = ""  # the image that it fits
    key: bytes = b""
    pending: int = 0
    finished: int = 0


class Killed(Exception):
    """The operator, between two writes."""


class _Run(Run):
    def apply(self, changes, *, is_trial=False):
        written = False
        for change in changes:
            if not self.is_superseded and super().apply([change], is_trial=is_trial):
                written = True
                if self.world.random.random() < self.world.kill_rate:
                    raise Killed
        return written


class Life(World):
    def __init__(self, seed=0, **spec):
        super().__init__()
        self.random, self.kill_rate, self.environment = random.Random(seed), 0, {}
        self.data, self.aside, self.dumps = Data(), None, {}
        self.running, self.lost = [], 0  # the pod of each job
        self.last_start, self.database_bytes = 0, 1000
        self.failing = {}  # by a Job's purpose, its last words
        self.crashing = set()  # images, and texts in the settings
        self.is_holding, self.started, self.phases = False, [], set()
        keys = ["tls.crt", "tls.key", "work-private-key.pem", "work-public-key.pem"]
        for name in ("demo-receptor-ca", "demo-receptor-work-signing"):
            self.add(secret(name, {}, dict.fromkeys(keys, b"x")))
        self.add(manifest("AWX", "demo", spec={"image": "awx", "image_version": "24.5.0", **spec}))
        self.settle()
        assert self.verdict[0] == "Ready", self.verdict

    # What a user does and sees.

    def change(self, **spec):
        self.patch(AWX, {"spec": spec})

    def annotate(self, key, value):
        self.patch(AWX, {"metadata": {"annotations": {f"awx.ansible.com/{key}": value}}})

    def submit(self):
        if self.is_open:
            self.data = replace(self.data, pending=self.data.pending + 1)
            self._start_jobs()
        return self.is_open

    def end_jobs(self):
        self.data, self.running = replace(self.data, finished=self.data.finished + len(self.running)), []

    def value(self, name, key):
        return secret_values(self.objects["Secret", name])[key]

    @property
    def verdict(self):
        return tuple(self.get(AWX)["status"]["conditions"][0][key] for key in ("type", "reason", "message"))

    @property
    def state(self):
        return State.load(self.objects["ConfigMap", "demo-operator-state"])

    @property
    def images(self):
        return {pod["image"] for part in ("web", "task") for pod in self.pods(part)}

    @property
    def is_open(self):
        selector = self.objects["Service", "demo-service"]["spec"]["selector"].items()
        return any(selector <= pod["metadata"]["labels"].items() and pod["works"] for pod in self.pods("web"))

    def pods(self, part):
        return [pod for pod in self.all("Pod") if label(pod, "app.kubernetes.io/name") == f"demo-{part}"]

    # The operator.

    def reconcile(self, resource):
        run, steps = _Run(self, resource), STEPS[resource["kind"]]
        plan = PLANS[steps[0][0]]
        try:
            walk = Walk(lambda: plan(resource, self, Environment(self.environment)), run)
            walk.through(name for _, name in steps)
        except Killed:
            return
        run.finish()

    def turn(self):
        for resource in [item for kind in ROLES for item in self.all(kind)]:
            if self.get(resource):
                self.reconcile(self.get(resource))
        for job in self.all("Job"):
            self._work(job)
        for deployment in self.all("Deployment"):
            self._roll(deployment)
        self._start_jobs()

    def settle(self, turns=40):
        """Until nothing changes, or for so long if something is tried again and again."""
        for _ in range(turns):
            before = dict(self.objects), self.data
            self.turn()
            if before == (self.objects, self.data) and not self.kill_rate:
                break
        return self

    # The cluster.

    def add(self, item, owner=None):
        now = {"creationTimestamp": timestamp(datetime.now(UTC))}
        return super().add(item | {"metadata": now | item["metadata"]}, owner)

    def put(self, item):
        key = item["kind"], name_of(item)
        if item["kind"] == "StatefulSet" and (live := self.objects.get(key)) and live["spec"] != item["spec"]:
            self._lose(self.running)
        if key == ("ConfigMap", "demo-operator-state"):
            self.phases.add(State.load(item).change.phase)
        if item["kind"] in ROLES:  # as the API server would, once the operator has labelled it
            metadata = item["metadata"]
            fields = {"manager": "ansible-operator", "time": "9", "fieldsV1": metadata.get("labels")}
            item = item | {"metadata": metadata | {"managedFields": [fields]}}
        if item["kind"] != "Deployment":
            return super().put(item)
        if live := self.objects.get(key):
            generation = live["metadata"]["generation"] + (live["spec"] != item["spec"])
            notes = live["metadata"].get("annotations", {}) if "status" not in item else {}
            metadata = item["metadata"] | {"generation": generation}
            metadata["annotations"] = notes | item["metadata"].get("annotations", {})
            item = {"status": live.get("status", {})} | item | {"metadata": metadata}
        self.objects[key] = item
        return item

    def text(self, path):
        if "/log?" not in path:
            return ""
        serving = [name_of(pod) for pod in self.pods("task") if pod["works"]]
        jobs = [f"{number} (play)" for number, _ in enumerate(self.running)]
        said = {"jobs": jobs, "count": len(jobs), "serving": serving, "last_start": self.last_start}
        return f"State: {json.dumps(said)}"

    def try_exec(self, pod, container, command):
        if command[0] == "df":
            return self.exec_output(pod, container, command)
        return b"HTTP 500" if "silent" in self.crashing else b"HTTP 200"

    def exec_output(self, pod, container, command):
        if command[0] != "cat":
            return super().exec_output(pod, container, command)
        files = self._dump_of(self.objects["Pod", pod])[1] | {"dump.txt": b"schema public"}
        return files[command[1].rpartition("/")[2]]

    def _roll(self, deployment):
        """One step of a rolling update."""
        spec, name = deployment["spec"], name_of(deployment)
        part, revision = name.removeprefix("demo-"), checksum(spec["template"])
        mark = manifest(
            "ReplicaSet", f"{name}-{revision}", spec["selector"]["matchLabels"], {REVISION: revision}
        )
        owner = self.get(mark) or self.add(mark)
        new = [pod for pod in self.pods(part) if pod["revision"] == revision]
        old = [pod for pod in self.pods(part) if pod not in new]
        if len(new) < spec["replicas"] and not spec.get("paused"):
            self._start_pod(part, spec["template"], owner, revision)
        elif not spec["replicas"] or (not spec.get("paused") and all(pod["works"] for pod in new)):
            for pod in [*old, *new[spec["replicas"] :]]:
                self._lose([one for one in self.running if one == name_of(pod)])
                self.delete(pod)
        for pod in (pod for pod in old if self.get(pod) and not pod["works"]):
            self.delete(pod)
        pods = self.pods(part)
        status = {
            "observedGeneration": deployment["metadata"]["generation"],
            "replicas": len(pods),
            "readyReplicas": sum(pod["works"] for pod in pods),
            "updatedReplicas": sum(pod["revision"] == revision for pod in pods),
        }
        self.patch(deployment, {"status": status, "metadata": {"annotations": {REVISION: revision}}})

    def _start_pod(self, part, template, owner, revision):
        image = template["spec"]["containers"][1]["image"]
        settings = self.objects["ConfigMap", "demo-awx-configmap"]["data"]["settings"]
        assert image == self.data.schema, "a pod starts on another version's schema"
        assert self._mounted_key(template["spec"]) == self.data.key, "a pod starts on the wrong key"
        works = not any(text in image + settings for text in self.crashing)
        state = RUNNING if works else {"waiting": {"reason": "CrashLoopBackOff"}}
        status = {
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": str(works)}],
            "containerStatuses": [{"name": f"demo-{part}", "state": state}],
        }
        name, facts = (
            f"demo-{part}-{len(self.started)}",
            {"image": image, "settings": settings, "works": works},
        )
        pod = manifest("Pod", name, template["metadata"]["labels"], spec=template["spec"], status=status)
        self.started.append(name)
        self.add(pod | facts | {"revision": revision}, owner)

    def _mounted_key(self, spec):
        (name,) = (
            volume["secret"]["secretName"]
            for volume in spec["volumes"]
            if volume.get("secret", {}).get("items") == [{"key": "secret_key", "path": "SECRET_KEY"}]
        )
        return self.value(name, "secret_key")

    def _lose(self, jobs):
        self.lost += len(jobs)
        self.running = [pod for pod in self.running if pod not in jobs]

    def _start_jobs(self):
        able = [
            pod for pod in self.pods("task") if pod["works"] and "START_TASK_LIMIT = 0" not in pod["settings"]
        ]
        is_held = self.is_holding and any(
            label(pod, PURPOSE_LABEL) == "hold-jobs"
            and pod["status"]["phase"] == "Running"
            and "containerStatuses" in pod["status"]
            for pod in self.all("Pod")
        )
        if able and not is_held and self.data.pending:
            self.last_start = time.time()
            self.running += [name_of(able[0])] * self.data.pending
            self.data = replace(self.data, pending=0)

    # The operator's Jobs.

    def _work(self, job):
        purpose, pod = label(job, PURPOSE_LABEL), self.objects.get(("Pod", name_of(job)))
        if not pod or is_finished(job) or job["spec"].get("activeDeadlineSeconds") == 1:
            self.advance(job)
        elif words := self.failing.get(purpose):
            if purpose == "migration" and self._image(job) == NEW:
                self.data = replace(self.data, schema="of no version")
            if purpose != "migration" or self._image(job) == NEW:
                return self._end(job, "Failed", words)
        if pod and self.get(pod) and self.get(pod)["status"]["phase"] == "Running":
            getattr(self, f"_{purpose.replace('-', '_')}", self._end)(job)
        return None

    def _end(self, job, outcome="Complete", words=""):
        self.advance(job, outcome)
        ended = {"terminated": {"exitCode": int(outcome == "Failed"), "message": words}}
        self._show(job, name=pod_spec(job)["containers"][0]["name"], state=ended)

    def _show(self, job, **status):
        self.patch(manifest("Pod", name_of(job)), {"status": {"containerStatuses": [status]}})

    def _image(self, job):
        return pod_spec(job)["containers"][0]["image"]

    def _variable(self, workload, name):
        spec = workload["spec"] if workload["kind"] == "Pod" else pod_spec(workload)
        env = (
            item
            for part in (*spec.get("initContainers", []), *spec["containers"])
            for item in part.get("env", [])
        )
        return next((item.get("value") for item in env if item["name"] == name), None)

    def _dump_of(self, workload):
        return self.dumps[self._variable(workload, "FOLDER")]

    def _hold_jobs(self, job):
        until = int(self._variable(job, "PATIENT_UNTIL"))
        self.is_holding = not until or datetime.now(UTC).timestamp() < until or not self.running
        self._show(job, name="hold-jobs", state=RUNNING, started=True, ready=not self.running)

    def _migration(self, job):
        assert not self.pods("web") and not self.pods("task"), "a migration runs under pods"
        key = self.data.key or self._mounted_key(pod_spec(job))
        self.data = replace(self.data, schema=self._image(job), key=key)
        self._end(job)

    def _reencrypt(self, job):
        assert not self.pods("web") and not self.pods("task"), "a re-encryption runs under pods"
        new = self.value("demo-next-key", "secret_key")
        assert self.data.key in (self._mounted_key(pod_spec(job)), new)
        self.data = replace(self.data, key=new)
        self._end(job, "Failed" if self.random.random() < self.kill_rate else "Complete", "Killed")

    def _backup(self, job):
        (name,) = (
            item["secret"]["secretName"] for item in pod_spec(job)["volumes"] if item["name"] == "files"
        )
        files = secret_values(self.objects["Secret", name])
        assert files["secret_key"] == self.data.key, "a backup has the wrong key"
        folder = f"/backups/tower-openshift-backup-2024-01-01-{len(self.dumps):06}"
        self.dumps[folder] = self.data, files
        self._end(job, words=f"folder={folder}\nbytes=1")

    def _check(self, job):
        if pod_spec(job)["containers"][0]["name"] == "offer":
            self._show(job, name="offer", state=RUNNING)
        else:
            self._end(job, words=f"database_bytes={self.database_bytes}")

    def _load(self, job):
        assert not self.pods("web") and not self.pods("task"), "a restore runs under pods"
        self.aside, self.data = self.aside or self.data, self._dump_of(job)[0]
        self._end(job)

    def _finish_restore(self, job):
        self.aside = None
        self._end(job)

    def _undo_restore(self, job):
        self.aside, self.data = None, self.aside or self.data
        self._end(job)

    def has(self, kind, reason=None):
        found = condition(self.get(AWX), kind)
        return bool(found) and reason in (None, found["reason"])
