"""The demo's steps. Each one checks in the cluster that what it shows has happened."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil
import yaml

from awx_operator.demo.display import Display
from awx_operator.demo.trial import AWX, CHECKOUT, Trial, reconcile_request, sample, wait_for, wait_until_idle
from kube_sandbox import Sandbox, SandboxError
from kube_sandbox.process import OperatorProcess

T = TypeVar("T")

DEADLINE = "3s"
KINDS = {
    "apps/v1": ("StatefulSet", "Deployment"),
    "batch/v1": ("Job",),
    "v1": ("Service", "ConfigMap", "Secret", "PersistentVolumeClaim", "ServiceAccount"),
    "rbac.authorization.k8s.io/v1": ("Role", "RoleBinding"),
}


def give_tour(display: Display) -> None:
    display.step("Start a cluster")
    with Sandbox() as sandbox:
        trial = Trial(sandbox)
        version = sandbox.client.request("GET", "/version")["gitVersion"]
        display.confirm(f"Kubernetes {version} is up, with the CRDs and the operator's Role")
        display.say("etcd, the API server and the controllers are real.")
        display.say("The node is simulated: it marks pods ready and runs no containers.")

        display.step("Install AWX")
        with trial.start_operator() as operator:
            scene = Scene(trial, operator, display)
            scene.install()
            display.step("Delete its Service")
            scene.delete_service()

        display.step("Hang a task")
        display.say("The operator restarts with a playbook that has one more task before the installer.")
        trap = sandbox.directory / "trap"
        with _start_with_hanging_task(trial, trap) as operator:
            Scene(trial, operator, display).hang(trap)

        display.step("Clean up")
    display.confirm("The operator, the cluster and their files are gone")


class Scene:
    """One operator process, whose log is shown while the demo waits."""

    def __init__(self, trial: Trial, operator: OperatorProcess, display: Display) -> None:
        self._trial, self._operator, self._display = trial, operator, display
        self._name: str = sample()["metadata"]["name"]
        self._shown = 0
        self._wait("it was ready", lambda: operator.find_logs("Operator is ready"))

    def install(self) -> None:
        trial, started = self._trial, time.monotonic()
        self._display.say(yaml.safe_dump(sample(), sort_keys=False), "dim")
        trial.cluster.apply(sample(), trial.namespace)
        self._wait(f"{self._name} was Ready", lambda: trial.is_ready(self._name))
        elapsed = time.monotonic() - started
        self._settle()
        self._display.confirm(f"{self._name} is Ready after {elapsed:.1f} s, with these objects:")
        self._display.objects(
            obj
            for api_version, kinds in KINDS.items()
            for kind in kinds
            for obj in trial.cluster.list(api_version, kind, trial.namespace)
            if self._name in obj["metadata"]["name"]
        )

    def delete_service(self) -> None:
        trial, service = self._trial, ("v1", "Service", f"{self._name}-service")
        started = time.monotonic()
        _require(trial.cluster.delete(*service, trial.namespace), f"There was no Service {service[2]}")
        port = self._wait("the Service was back", lambda: trial.get(*service))["spec"]["ports"][0]["nodePort"]
        elapsed = time.monotonic() - started
        self._settle()
        _require(port == sample()["spec"]["nodeport_port"], f"The Service came back on node port {port}")
        self._display.confirm(f"The Service is back on node port {port} after {elapsed:.1f} s")

    def hang(self, trap: Path) -> None:
        trial, operator = self._trial, self._operator
        self._wait("its first run finished", lambda: operator.find_logs("Run finished"))
        self._settle()
        mark = len(operator.logs)

        trap.touch()
        self._display.say(f"\nNow that task will hang. An annotation sets the deadline to {DEADLINE}.")
        trial.cluster.patch(*AWX, self._name, trial.namespace, reconcile_request({"task-timeout": DEADLINE}))
        sleeper = self._wait("the task hung", self._find_sleeper)
        self._display.say(
            f"  The task's shell module is stuck in `sleep 86400`, process {sleeper.pid}", "yellow"
        )
        finished = self._wait("the run finished", lambda: operator.find_logs("Run finished", mark))[0]
        self._settle()

        timeouts = operator.find_logs("Task timed out", mark, job=finished["job"])
        _require(bool(timeouts), "The hung task was not timed out")
        _require(not sleeper.is_running(), f"The hung process {sleeper.pid} is still there")
        _require(finished["outcome"] == "succeeded", f"The run's outcome was {finished['outcome']}")
        _require(trial.is_ready(self._name), f"{self._name} is no longer Ready")
        self._display.confirm(
            f"Process {sleeper.pid} was killed, the task was retried, and the same run went on"
        )
        for event in trial.cluster.list("v1", "Event", trial.namespace):
            if event["reason"] == "TaskTimedOut":
                self._display.say(f"Event: {event['message']}")
        metric = "ansible_operator_task_timeouts_total"
        self._display.say(f"Metric: {metric} {operator.metric(metric):g}")

    def _find_sleeper(self) -> psutil.Process | None:
        for process in self._operator.descendants():
            with suppress(psutil.Error):
                if process.cmdline() == ["sleep", "86400"]:
                    return process
        return None

    def _wait(self, what: str, check: Callable[[], T | None]) -> T:
        def show_and_check() -> T | None:
            self._show_news()
            return check()

        return wait_for(self._operator, what, show_and_check)

    def _settle(self) -> None:
        wait_until_idle(self._operator)
        self._show_news()

    def _show_news(self) -> None:
        for record in self._operator.logs[self._shown :]:
            self._display.log(record)
            self._shown += 1
            if record["msg"] == "Run finished" and record["outcome"] not in ("succeeded", "waiting"):
                raise SandboxError(f"A run ended as {record['outcome']}: {record.get('reason')}")


def _start_with_hanging_task(trial: Trial, trap: Path) -> OperatorProcess:
    bundled = yaml.safe_load((CHECKOUT / "watches.yaml").read_text())
    watch = next(watch for watch in bundled if watch["kind"] == "AWX")
    watches = trial.sandbox.directory / "watches.yaml"
    watches.write_text(yaml.safe_dump([watch | {"playbook": str(Path(__file__).with_name("hang.yml"))}]))
    env = {"DEMO_TRAP": str(trap), "DEMO_INSTALLER": str(CHECKOUT / watch["playbook"])}
    return trial.start_operator(f"--watches-file={watches}", env=env)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise SandboxError(otherwise)
