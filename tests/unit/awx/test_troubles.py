"""Diagnoses that take minutes to arise, from statuses, Events and logs that each test lays out."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from awx_operator.core.findings import waiting
from awx_operator.core.objects import manifest
from awx_operator.diagnosis.evidence import telling_line
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.manifests.parts import claim_volume
from support.awx_offline import Observed

LOST = 'django.db.utils.OperationalError: connection failed: server at "db" failed: Connection refused'
SUPERVISOR = "2024-07-02 12:00:01,001 INFO gave up: dispatcher entered FATAL state"
PROGRESS = waiting("Migrating", "under way")


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


class Scene(Observed):
    def __init__(self, kind="Deployment", ready=0):
        super().__init__([])
        self.logs, self.events = {}, {}
        template = {"spec": {"containers": [{"name": "main"}]}}
        spec = {"selector": {"matchLabels": {"job-name": "owner"}}, "template": template}
        self.owner = self.add(manifest(kind, "owner", spec=spec, status={"readyReplicas": ready}))

    def add(self, item, **metadata):
        item["metadata"] |= {"uid": item["metadata"]["name"], "creationTimestamp": ago(hours=1)} | metadata
        self._objects.append(item)
        return item

    def pod(self, phase="Running", volumes=(), conditions=(), metadata=None, **container):
        spec = {"containers": [{"name": "main"}], "volumes": volumes, "nodeName": "node-1"}
        statuses = [{"name": "main", "image": "app:1", **container}] if container else []
        status = {"phase": phase, "conditions": conditions, "containerStatuses": statuses}
        pod = manifest("Pod", "pod", {"job-name": "owner"}, spec=spec, status=status)
        self.add(pod, ownerReferences=[{"kind": self.owner["kind"], "uid": "owner"}], **metadata or {})

    def event(self, about, reason, message, **more):
        event = {
            "metadata": {"resourceVersion": str(len(self.events.get(about, [])))},
            "reason": reason,
            "message": message,
            **more,
        }
        self.events.setdefault(about, []).append(event)

    def text(self, path):
        if "/log?" in path:
            return self.logs.get("previous" if "previous=true" in path else "current", "")
        return json.dumps({"items": self.events.get(path.rpartition("%3D")[2], [])})

    def findings(self):
        return Diagnosis(self, "team").workload(self.owner["kind"], "owner", self.owner, "RollingOut")

    def stall(self):
        stalls = (item for item in self.findings() if item.severity == "stalled")
        return next((f"{item.reason}: {item.message}" for item in stalls), "")


def restarted(times, life_seconds, up_seconds):
    ended = {"exitCode": 0, "startedAt": ago(seconds=100 + life_seconds), "finishedAt": ago(seconds=100)}
    state = {"running": {"startedAt": ago(seconds=up_seconds)}}
    return {"restartCount": times, "ready": True, "state": state, "lastState": {"terminated": ended}}


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (f"Traceback:\n{LOST}\n\tIs the server running?\n{SUPERVISOR}\nbye", LOST),
        ("2024-07-02 12:00:01.123 UTC [7] FATAL:  no such file\n", "FATAL:  no such file"),
        ("2024/07/02 12:00:01 [emerg] 9#9: unknown directive\nbye", "[emerg] 9#9: unknown directive"),
        ("PANIC:  disk failed\nSTATEMENT:  insert (failed) values ('x',\n\t'error')", "PANIC:  disk failed"),
        (f"cannot chmod: Permission denied\n{LOST}", LOST),
        (LOST + "\nfine" * 50, "fine"),
        ("hello\nlast words\n\n", "last words"),
        ("error: " + "x" * 1000, ""),
    ],
)
def test_the_telling_line_is_the_cause_and_is_the_same_each_time(output, line):
    assert telling_line(output) == line


@pytest.mark.parametrize(
    ("times", "life_seconds", "up_seconds", "reason"),
    [
        (3, 40, 20, "CrashLooping"),
        (3, 40, 60, ""),
        (1, 40, 20, ""),
        (3, 86400, 20, ""),
        (3, 86400, None, ""),
        (3, 1, None, "CrashLooping"),
    ],
)
def test_a_container_is_not_taken_for_well_between_two_crashes(times, life_seconds, up_seconds, reason):
    status = restarted(times, life_seconds, up_seconds or 0)
    if up_seconds is None:
        status = {"restartCount": times, "state": status["lastState"]}
    scene = Scene(ready=1)
    scene.pod(**status)
    assert scene.stall().partition(":")[0] == reason


def test_a_pod_that_appears_between_two_reads_is_not_taken_for_one_that_is_leaving(monkeypatch):
    scene = Scene("StatefulSet")
    scene.pod()
    before_it_appears, read = [[[]]], scene.read
    monkeypatch.setattr(
        scene, "read", lambda asked: before_it_appears.pop() if before_it_appears else read(asked)
    )
    assert {finding.reason for finding in scene.findings()} == {"RollingOut"}


@pytest.mark.parametrize(
    ("log", "up_seconds", "is_lost"),
    [
        ("[wait-for-migrations] Attempt 40", 3600, True),
        ("", 1, True),
        ("", 3600, False),
        ("[wait-for-migrations] Attempt 40\nsupervisord started", 3600, False),
    ],
)
def test_a_ready_container_that_waits_for_its_lost_database_is_noticed(log, up_seconds, is_lost):
    scene = Scene(ready=1)
    scene.pod(**restarted(1, life_seconds=86400, up_seconds=up_seconds))
    scene.logs = {"previous": f"{LOST}\n{SUPERVISOR}", "current": log}
    said = f"DatabaseUnreachable: Container main of pod pod cannot use the database: {LOST}."
    assert scene.stall().startswith(said) == is_lost and bool(scene.findings()) == is_lost


def test_a_failed_pull_reads_the_same_in_each_of_the_kubelets_states():
    cause, said = "lookup example.org: read udp 10.0.0.2%s->10.0.0.1:53: refused", set()
    for reason, message in [
        ("ErrImagePull", cause % ":40001"),
        ("ImagePullBackOff", f'Back-off pulling image "app:1": ErrImagePull: {cause % ":40002"}'),
        ("ImagePullBackOff", 'Back-off pulling image "app:1"'),
    ]:
        scene = Scene()
        scene.pod("Pending", state={"waiting": {"reason": reason, "message": message}})
        scene.event("pod", "Failed", f'Failed to pull image "app:1": {cause % ":40003"}')
        said.add(scene.stall())
    assert len(said) == 1 and f"cannot pull app:1: {cause % ''}." in said.pop()


@pytest.mark.parametrize(("minutes", "is_stalled"), [(1, False), (6, True)])
def test_a_provisioner_that_never_answers_is_named(minutes, is_stalled):
    scene = Scene()
    scene.pod("Pending", volumes=[claim_volume("data", "data")])
    body = {"storageClassName": "ebs", "accessModes": ["ReadWriteOnce"]}
    scene.add(manifest("PersistentVolumeClaim", "data", spec=body), creationTimestamp=ago(minutes=minutes))
    scene.event("data", "ExternalProvisioning", "Waiting for 'ebs.csi.aws.com'.")
    first = scene.findings()[0]
    assert (first.reason, "ebs.csi.aws.com" in first.message) == ("VolumeUnbound", is_stalled)
    # An Event starts no run, so the wait must look for one.
    assert (first.severity, first.at_most) == (("stalled", None) if is_stalled else ("waiting", 6))


@pytest.mark.parametrize(("tries", "is_stalled"), [(1, False), (5, True)])
def test_a_volume_that_keeps_failing_to_mount_is_named(tries, is_stalled):
    scene, young = Scene(), {"creationTimestamp": ago(seconds=30)}
    scene.pod("Pending", metadata=young, state={"waiting": {"reason": "ContainerCreating"}})
    scene.event("pod", "FailedMount", "mount.nfs: access denied", count=tries, type="Warning")
    said = "VolumeUnbound: Pod pod cannot start: mount.nfs: access denied. Check that volume"
    assert scene.stall() == (said if is_stalled else "")


def test_storage_that_refuses_a_group_gets_the_way_to_turn_that_off():
    scene = Scene()
    scene.pod("Pending", state={"waiting": {"reason": "ContainerCreating"}})
    refusal = "applyFSGroup failed for vol data: lchown /mount: operation not permitted"
    scene.event("pod", "FailedMount", refusal, count=5, type="Warning")
    assert scene.stall().endswith("annotate the AWX with awx.ansible.com/fs-group=none")


@pytest.mark.parametrize(
    ("minutes", "state", "warning", "said"),
    [
        (11, {"running": {}}, "Readiness probe failed: 502", "Readiness probe failed: 502"),
        (11, {"running": {}}, "", "containers with unready status"),
        (9, {"running": {}}, "Readiness probe failed: 502", ""),
        (11, {"waiting": {"reason": "ContainerCreating"}}, "", ""),
    ],
    ids=["a probe", "no Event", "still young", "a slow pull"],
)
def test_no_pod_is_waited_for_without_a_word(minutes, state, warning, said):
    scene = Scene()
    unready = {"type": "Ready", "status": "False", "message": "containers with unready status"}
    scene.pod(conditions=[unready | {"lastTransitionTime": ago(minutes=minutes)}], state=state)
    if warning:
        scene.event("pod", "Unhealthy", warning, type="Warning")
    assert scene.stall().startswith("PodNotReady") == bool(said) and said in scene.stall()


@pytest.mark.parametrize(("minutes", "is_stalled"), [(1, False), (11, True)])
def test_a_database_pod_that_never_leaves_is_named(minutes, is_stalled):
    scene = Scene("StatefulSet")
    scene.pod(metadata={"deletionTimestamp": ago(minutes=minutes)})
    assert ("its node (node-1)" in scene.stall()) == is_stalled


@pytest.mark.parametrize(
    ("minutes", "lines", "said"),
    [
        (1, ["Applying main.0144"], "under way"),
        (31, ["Applying main.0144"], "has printed nothing since"),
        (1, ["[JobStuck] It waits for session 7"], "Job owner is stuck. It waits for session 7"),
        (1, ["[JobStuck] It waits for session 7", "The lock is free."], "under way"),
    ],
)
def test_a_migration_is_stuck_when_it_is_blocked_or_long_silent(minutes, lines, said):
    scene = Scene("Job")
    scene.pod(state={"running": {}})
    scene.logs["current"] = "".join(f"{ago(minutes=minutes)[:-1]}.123456789Z {line}\n" for line in lines)
    (finding,) = Diagnosis(scene, "team").stuck(scene.owner, PROGRESS)
    assert said in finding.message and (finding.reason == "JobStuck") == (said != "under way")


def test_a_warning_that_the_pod_has_got_past_is_no_cause():
    scene, creating = Scene(), {"waiting": {"reason": "ContainerCreating"}}
    scene.pod("Pending", conditions=[{"type": "Ready", "status": "False"}], state=creating)
    scene.event("pod", "FailedAttachVolume", "Multi-Attach error", type="Warning")
    assert "Multi-Attach" in scene.stall()
    scene.event("pod", "Pulling", "Pulling image")
    assert scene.stall() == ""


@pytest.mark.parametrize(
    ("event", "minutes", "is_stalled"),
    [("TriggeredScaleUp", 1, False), ("TriggeredScaleUp", 11, True), ("NotTriggerScaleUp", 1, True)],
)
def test_a_node_that_an_autoscaler_has_promised_is_waited_for(event, minutes, is_stalled):
    scene, unplaced = Scene(), {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    born = {"creationTimestamp": ago(minutes=minutes)}
    scene.pod("Pending", conditions=[unplaced | {"message": "1 Insufficient cpu."}], metadata=born)
    scene.event("pod", event, "")
    assert scene.stall().startswith("Unschedulable") == is_stalled


def test_a_jobs_pod_that_never_starts_is_named():
    scene = Scene("Job")
    scene.pod("Pending", conditions=[{"type": "PodScheduled", "status": "False", "message": "It is gated"}])
    finding = Diagnosis(scene, "team").job(scene.owner, PROGRESS)[0]
    assert finding.reason == "PodNotReady" and "It is gated" in finding.message


@pytest.mark.parametrize(
    ("ended", "reason"),
    [
        ({"exitCode": 65, "message": "[VolumeFull] Claim x is full"}, "VolumeFull"),
        ({"exitCode": 137, "reason": "OOMKilled"}, "OutOfMemory"),
        ({"exitCode": 1, "message": LOST}, "DatabaseUnreachable"),
        ({"exitCode": 1, "message": "error: no"}, "JobFailed"),
    ],
)
def test_a_jobs_next_try_knows_each_kind_of_failure_as_its_own(ended, reason):
    first, second = Scene("Job"), Scene("Job")
    first.pod("Failed", state={"terminated": ended})
    first.owner["status"] = {"conditions": [{"type": "Failed", "status": "True"}]}
    second.owner["metadata"]["creationTimestamp"] = ago(seconds=1)
    [failure] = Diagnosis(first, "team").job(first.owner, PROGRESS)
    retry = Diagnosis(second, "team").job(second.owner, PROGRESS)[0]
    assert failure.reason == reason and retry.retry_of and failure.message.startswith(retry.retry_of)
