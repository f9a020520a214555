"""The operator as a local process, restarted as a kubelet would, with its log in one file."""

import json
import math
import sys
import time
from pathlib import Path

import yaml

from chaos import process_tree
from chaos.violation import CRASH, PROCESS, Violation
from kube_sandbox.process import OperatorProcess

_DEADLINES = {"taskTimeout": "6s", "runTimeout": "40s"}
# So few that every resource reaches the limit, and disk use depends on the population alone.
_ARTIFACTS = 3
_SECONDS_TO_NOTICE = 3


class OperatorPod:
    def __init__(self, source, folder, log, kubeconfig, namespace, lease_seconds, *, everywhere, hurried):
        """Unless it is `hurried`, tasks, runs and requests have the shipped deadlines.

        With no `lease_seconds` there is no election, so that a new operator goes to work at once.
        """
        self.lease_seconds, self.scratch = lease_seconds, folder / "operator-tmp"
        self.scratch.mkdir()
        self.restarts, self.lost_leases, self.frozen = 0, 0, []
        self._kubeconfig = kubeconfig
        self._env = {
            "WATCH_NAMESPACE": None if everywhere else namespace,
            "TMPDIR": str(self.scratch),  # an emptyDir outlives its container
            "PYTHONPATH": str(source / "operator"),
        }
        self._command = [
            *("sh", "-c", 'exec "$@" >>"$0" 2>&1', log),
            *(sys.executable, "-m", "awx_operator", "run", "--zap-log-level=debug"),
            *(["--api-timeout=2s"] if hurried else []),
            f"--watches-file={_write_watches(source, folder, _DEADLINES if hurried else {})}",
            f"--ansible-roles-path={source / 'roles'}",
            "--graceful-shutdown-timeout=1s",
            *(_election(namespace, lease_seconds) if lease_seconds else []),
        ]
        log.write_text("")
        self._log, self._partial = log.open("rb"), b""
        self._start()

    def close(self):
        self._thaw_all()
        self.process.stop()
        for process in self.orphans():
            process_tree.kill(process)
        self._log.close()

    def expect_exit(self, code):
        self._asked_code = code

    def may_lose_lease(self, seconds=0):
        """Renewals are hindered from now on, for so long."""
        until = time.monotonic() + seconds + self.lease_seconds + _SECONDS_TO_NOTICE
        self._excused_until = max(self._excused_until, until)

    def tend(self):
        """Reads the log, and starts another operator if this one has ended for a good reason."""
        code = self.process.returncode
        self._read_log()
        if code is None:
            return
        if code != self._asked_code:
            raise Violation(CRASH, f"it ended unasked, with code {code}: {self._last_line[:300]}")
        self._thaw_all()
        self.process.stop()
        self.restarts += 1
        self._start()

    def is_idle(self):
        return self.leads and not self.runs

    def orphans(self):
        return process_tree.orphans(self.scratch, self.process.pid)

    def leftovers(self):
        """When idle, it has a warm parent that is able to run, and nothing else."""
        below = process_tree.by_role(self.process)
        healthy = (p for role, p in below if role == "warm-parent" and not process_tree.is_stopped(p))
        parent = next(healthy, None)
        for role, process in [*below, *(("orphan", process) for process in self.orphans())]:
            if process != parent:
                yield Violation(PROCESS, f"{role} {process.pid} is {process_tree.state_of(process)}")

    def _start(self):
        self.process = OperatorProcess(self._command, kubeconfig=self._kubeconfig, env=self._env)
        self.leads, self.runs, self._last_line = False, set(), ""
        self._asked_code, self._excused_until = None, -math.inf

    def _thaw_all(self):
        """A stopped process cannot notice that the operator is gone. Once thawed, it must end by itself."""
        while self.frozen:
            process_tree.thaw(self.frozen.pop())

    def _read_log(self):
        *lines, self._partial = (self._partial + self._log.read()).split(b"\n")
        for line in (raw.decode(errors="replace") for raw in lines):
            self._last_line = line
            if "Traceback (most recent call last)" in line or "The operator has a bug" in line:
                raise Violation(CRASH, f"its log has a trace: {line[:300]}")
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if record.get("msg") == ("Became the leader" if self.lease_seconds else "Operator is ready"):
                self.leads = True
            elif record.get("msg") == "Lost the Lease; stopping all runs":
                self.leads, self.lost_leases = False, self.lost_leases + 1
                if time.monotonic() > self._excused_until:
                    raise Violation(CRASH, f"it lost the Lease with no fault to blame: {record['error']}")
            elif record.get("msg") == "Run started":
                self.runs.add(record["job"])
            elif record.get("msg") == "Run finished":
                self.runs.discard(record["job"])


def _election(namespace, seconds):
    return [
        *("--leader-elect", "--leader-election-id=awx-operator"),
        f"--leader-election-namespace={namespace}",
        f"--leader-elect-lease-duration={seconds}s",
        f"--leader-elect-renew-deadline={seconds - 1}s",
    ]


def _write_watches(source, folder, deadlines):
    watches = yaml.safe_load((source / "watches.yaml").read_text())
    for watch in watches:
        watch |= deadlines | {"maxRunnerArtifacts": _ARTIFACTS}
        for content in filter(None, [watch, watch.get("finalizer")]):
            content["playbook"] = str(source / content["playbook"])
        if watch["kind"] == "AWX":
            watch["playbook"] = str(Path(__file__).with_name("awx_with_module.yml"))
    (folder / "watches.yaml").write_text(yaml.safe_dump(watches))
    return folder / "watches.yaml"
