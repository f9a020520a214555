"""An operator run as a child process, and watched from outside: logs, metrics, probes and cost."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

import psutil
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from kube_sandbox.errors import SandboxError
from kube_sandbox.keeper import Keeper
from kube_sandbox.ports import LOOPBACK, free_port

Log = dict[str, Any]

# The caller's own cluster must never reach an operator under test.
_AMBIENT = ("KUBECONFIG", "KUBERNETES_", "K8S_AUTH_", "WATCH_NAMESPACE")


class OperatorProcess:
    """Starts at once. `env` is added to this process's environment; a value of None removes a name.

    It is given flags that put its listeners on free loopback ports, unless it is `bare`.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        kubeconfig: Path | None,
        env: Mapping[str, str | None] | None = None,
        cwd: Path | None = None,
        bare: bool = False,
    ) -> None:
        self.metrics_address = f"{LOOPBACK}:{free_port()}"
        self.probe_address = f"{LOOPBACK}:{free_port()}"
        self.logs: list[Log] = []
        self._lines: list[str] = []
        self._news = threading.Condition()
        self._keeper = Keeper("operator-")
        self.scratch = self._keeper.directory  # its TMPDIR
        variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_AMBIENT)},
            "KUBECONFIG": str(kubeconfig or self.scratch / "no-kubeconfig"),
            "TMPDIR": str(self.scratch),
            **(env or {}),
        }
        listeners = {
            "--metrics-bind-address": self.metrics_address,
            "--health-probe-bind-address": self.probe_address,
            "--proxy-port": "0",
            "--metrics-api-port": "0",
        }
        given = listeners.keys() if bare else {str(word).partition("=")[0] for word in command}
        try:
            self._process = self._keeper.spawn(
                [*command, *(f"{flag}={value}" for flag, value in listeners.items() if flag not in given)],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={name: value for name, value in variables.items() if value is not None},
                cwd=cwd,
            )
        except OSError:
            self._keeper.close()
            raise
        self.pid = self._process.pid
        self._root = psutil.Process(self.pid)
        self._readers = [
            threading.Thread(target=self._read, args=(stream,), daemon=True)
            for stream in (self._process.stdout, self._process.stderr)
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def output(self) -> str:
        return "".join(self._lines)

    @property
    def returncode(self) -> int | None:
        return self._process.poll()

    def tail(self, lines: int = 40) -> str:
        return "".join(line if len(line) < 2000 else f"{line[:2000]}...\n" for line in self._lines[-lines:])

    def find_logs(self, msg: str, since: int = 0, **fields: object) -> list[Log]:
        """The records so far, from `logs[since]` on, that have this message and these fields."""
        wanted = {"msg": msg, **fields}.items()
        return [log for log in self.logs[since:] if all(log.get(key) == value for key, value in wanted)]

    def wait_for_log(self, msg: str, since: int = 0, timeout: float = 60, **fields: object) -> Log:
        deadline = time.monotonic() + timeout
        while True:
            ended = self.returncode is not None
            if ended:
                self._drain()
            with self._news:
                if found := self.find_logs(msg, since, **fields):
                    return found[0]
                since = max(since, len(self.logs))
                if ended or time.monotonic() > deadline:
                    when = f"before it ended with code {self.returncode}" if ended else f"in {timeout:g} s"
                    raise self._error(f"The operator did not log {msg!r} {fields or ''} {when}")
                self._news.wait(0.2)

    def wait_until_ready(self, timeout: float = 90) -> Self:
        self.wait_for_log("Operator is ready", timeout=timeout)
        return self

    def metric(self, name: str, /, **labels: str) -> float:
        """The sum of the samples with this name and these labels; 0 if there is none."""
        text = self._get(self.metrics_address, "/metrics").data.decode()
        return sum(
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def probe(self, path: str) -> int:
        """The HTTP status of `/healthz` or `/readyz`."""
        return self._get(self.probe_address, path).status

    def descendants(self) -> list[psutil.Process]:
        """Every process below the operator, zombies included."""
        try:
            return self._root.children(recursive=True)
        except psutil.NoSuchProcess:
            return []

    def cpu_seconds(self) -> float:
        """User and system time of the whole tree, with the children that have ended and been reaped."""
        while True:
            before = self.descendants()
            total = self._sum(lambda process: sum(process.cpu_times()[:4]))
            # A child that is reaped during the count would be counted twice or not at all.
            if self.descendants() == before:
                return total

    def pss(self) -> int:
        """Bytes of memory of the whole tree, with shared pages counted once."""
        return int(self._sum(lambda process: process.memory_full_info().pss))

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)

    def wait(self, timeout: float = 60) -> int:
        """Wait for the operator to end by itself, and return its exit code."""
        try:
            code = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise self._error(f"The operator did not end in {timeout:g} s") from None
        self._drain()
        return code

    def stop(self, timeout: float = 15) -> int:
        """Send SIGTERM, then kill what is left of its tree. Returns the exit code."""
        tree = self.descendants()
        self._process.terminate()
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            tree += self.descendants()
        finally:
            for process in tree:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self._keeper.close()
        return self.wait()

    def _sum(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in (self._root, *self.descendants()):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                total += measure(process)
        return total

    def _get(self, address: str, path: str) -> urllib3.BaseHTTPResponse:
        try:
            return urllib3.request("GET", f"http://{address}{path}", timeout=10, retries=False)
        except urllib3.exceptions.HTTPError as error:
            raise self._error(f"The operator did not answer {path}: {error}") from error

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for raw in stream:
                line = raw.decode(errors="replace")
                with self._news:
                    self._lines.append(line)
                    if stream is self._process.stderr and line.startswith("{"):
                        with suppress(ValueError):
                            self.logs.append(json.loads(line))
                    self._news.notify_all()

    def _drain(self) -> None:
        for reader in self._readers:
            reader.join(2)  # a process that it left behind may hold the pipe open

    def _error(self, message: str) -> SandboxError:
        return SandboxError(f"{message}\nIts last output:\n{self.tail()}")
