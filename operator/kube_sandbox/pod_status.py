"""The statuses that a scheduler and a kubelet would write for a pod. Nothing is run."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ansible_operator.base.durations import timestamp
from kube_sandbox.client import Object


@dataclass(frozen=True)
class Unschedulable:
    message: str


@dataclass(frozen=True)
class Running:
    ready: bool
    container: str | None = None  # the init container that is at work, if any
    started: bool = True  # whether its startup probe has passed


@dataclass(frozen=True)
class Waiting:
    reason: str
    message: str
    container: str | None


@dataclass(frozen=True)
class Exited:
    exit_code: int = 0
    reason: str = "Completed"
    message: str = ""
    container: str | None = None
    seconds_ago: int = 0  # the Job controller counts its back-off from then


Fate = Unschedulable | Running | Waiting | Exited


def natural_fate(pod: Object) -> Fate:
    return Running(ready=True) if pod["spec"]["restartPolicy"] == "Always" else Exited()


def status_of(pod: Object, fate: Fate) -> Object:
    """A merge patch for the pod's status."""
    if isinstance(fate, Unschedulable):
        condition = _condition("PodScheduled", False) | {"reason": "Unschedulable", "message": fate.message}
        return {"phase": "Pending", "conditions": [condition]}

    spec = pod["spec"]
    inits = spec.get("initContainers", [])
    names = [container["name"] for container in (*inits, *spec["containers"])]
    subject = names.index(fate.container) if fate.container in names else len(inits)
    initialized = subject >= len(inits)
    ended = isinstance(fate, Exited) and (fate.exit_code == 0 or spec["restartPolicy"] == "Never")
    seconds_ago = fate.seconds_ago if isinstance(fate, Exited) else 0

    statuses = []
    for index, container in enumerate((*inits, *spec["containers"])):
        if index == subject or (isinstance(fate, Running) and initialized and index > subject):
            state = _state(fate, restarts=not ended)
        elif not initialized and index > subject:
            state = _state(Waiting("PodInitializing", "", None))
        elif ended or (index < len(inits) and container.get("restartPolicy") != "Always"):
            state = _state(Exited(seconds_ago=seconds_ago)) | {"ready": index < len(inits)}
        else:
            state = _state(Running(ready=True))
        statuses.append({"name": container["name"], "image": container["image"], "imageID": "", **state})

    if isinstance(fate, Exited) and ended:
        phase = "Failed" if fate.exit_code else "Succeeded"
    else:
        phase = "Pending" if isinstance(fate, Waiting) or not initialized else "Running"
    ready = fate == Running(ready=True)
    return {
        "phase": phase,
        "message": "Simulated: no container is run",
        "startTime": pod["status"].get("startTime") or timestamp(),
        "conditions": [
            _condition("PodScheduled", True),
            _condition("Initialized", initialized),
            _condition("ContainersReady", ready),
            _condition("Ready", ready),
        ],
        "initContainerStatuses": statuses[: len(inits)],
        "containerStatuses": statuses[len(inits) :],
    }


def _state(fate: Running | Waiting | Exited, *, restarts: bool = False) -> Object:
    idle = {"ready": False, "started": False, "restartCount": 0}
    if isinstance(fate, Running):
        running = {"running": {"startedAt": timestamp()}}
        return idle | {"ready": fate.ready, "started": fate.started, "state": running}
    if isinstance(fate, Waiting):
        return idle | {"state": {"waiting": {"reason": fate.reason, "message": fate.message}}}
    ending = {"exitCode": fate.exit_code, "reason": fate.reason, "message": fate.message}
    moment = f"{datetime.now(UTC) - timedelta(seconds=fate.seconds_ago):%Y-%m-%dT%H:%M:%SZ}"
    terminated = {"terminated": ending | {"startedAt": moment, "finishedAt": moment}}
    if not restarts:
        return idle | {"state": terminated}
    waiting = {"reason": "CrashLoopBackOff", "message": "back-off 40s restarting failed container"}
    return idle | {"restartCount": 3, "state": {"waiting": waiting}, "lastState": terminated}


def _condition(kind: str, holds: bool) -> Object:
    return {"type": kind, "status": str(holds), "lastTransitionTime": timestamp()}
