"""One run of a playbook or role for one resource, under the run watchdog."""

import asyncio
import re
import signal
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ansible_operator.config.content import Edition
from ansible_operator.config.settings import Settings
from ansible_operator.config.watches import Content
from ansible_operator.kube.objects import Obj
from ansible_operator.plugins.order import Order
from ansible_operator.plugins.supervision.oom import OomWitness
from ansible_operator.process.processes import SIGNAL_BASE, signal_name
from ansible_operator.proxy.server import Proxy
from ansible_operator.proxy.sessions import Session
from ansible_operator.runner.environment import ambient_credentials
from ansible_operator.runner.events import EventReader, RunRecord
from ansible_operator.runner.failures import Failure
from ansible_operator.runner.folder import TEMPORARY, run_folder, write_inventory, write_play
from ansible_operator.runner.options import RunOptions
from ansible_operator.runner.process import PlaybookProcess
from ansible_operator.runner.shim import EXIT_LOST
from ansible_operator.runner.variables import variables_for
from ansible_operator.runner.warm import WarmStart
from ansible_operator.runner.watchdog import watch_over
from ansible_operator.telemetry import metrics

_SECONDS_TO_CHECK = 60
_SECONDS_FOR_A_WARM_PARENT = 60
_SOURCE_EXCERPT = re.compile(r"^ *(\d+( .*)?|\^.*)$", re.MULTILINE)
_ORIGIN_218 = re.compile(r"The error appears to be in '(.*?)': line (\d+), column (\d+).*", re.DOTALL)
_ERROR_MARK = re.compile(r"\[?ERROR(\]:|!)")


@dataclass(frozen=True, kw_only=True)
class Job:
    id: str
    session: Session
    content: Content
    options: RunOptions
    reader: EventReader


class Launcher:
    """Runs the content of one reading of watches.yaml."""

    def __init__(
        self, settings: Settings, proxy: Proxy, warm: WarmStart, edition: Edition, environment: dict[str, str]
    ) -> None:
        self._settings, self._proxy, self._warm = settings, proxy, warm
        self._edition, self._environment = edition, environment

    def shorten_paths(self, text: str) -> str:
        for root in sorted(self._edition.roots, key=lambda root: -len(root.parts)):
            text = re.sub(rf"(?<![\w/.-]){re.escape(str(root))}/", "", text)
        return text

    async def run(self, job: Job) -> int | None:
        """The exit code, if the run ended by itself. `job.reader.record` says the rest."""
        session, record, options = job.session, job.reader.record, job.options
        oom = OomWitness()
        with run_folder(self._warm.folder, job.id) as folder, self._proxy.admitting(session):
            environment = (
                ambient_credentials(self._settings.environ) if session.watch.ambient_credentials else {}
            )
            environment |= self._proxy.write_credentials(session, folder / "kubeconfig")
            order = replace(
                self._order(folder, job.content, environment),
                variables=variables_for(session.resource, session.watch, job.content),
                task_timeout=options.task_timeout,
                task_retries=options.task_retries,
                all_results=options.streams_output
                or self._settings.prints_whole_output
                or self._settings.ansible_log_events == "everything",
            )
            process = await self._start(folder, job.content, order, options.verbosity, [], job.reader.read)
            asked_at = time.monotonic()
            try:
                failure = await watch_over(process.ended, record, options)
            finally:
                if (
                    not process.ended.done()
                    or process.ended.exception()
                    or process.ended.result() > SIGNAL_BASE
                ):
                    await process.kill()
        if failure:
            metrics.run_timeouts.labels(session.watch.gvk).inc()
            record.failures.insert(0, failure)
            if not record.began:
                self._warm.suspect(asked_at)
            return None
        code = process.ended.result()
        if not record.failures and (code or record.statistics is None):
            reason, message = _explain(code, record, oom)
            record.failures.append(Failure(reason, self.shorten_paths(message)))
        return code

    async def check_syntax(self, content: Content) -> str | None:
        """What is wrong with it, if anything."""
        events: list[Obj] = []
        with run_folder(self._warm.folder, "check") as folder:
            order = self._order(folder, content, {})
            process = await self._start(folder, content, order, 0, ["--syntax-check"], events.append)
            if not (await asyncio.wait([process.ended], timeout=_SECONDS_TO_CHECK))[0]:
                await process.kill()
                return "its syntax check did not end"
        errors = (event["stdout"] for event in events if event.get("event") == "error")
        return one_line(errors) if process.ended.result() else None

    def _order(self, folder: Path, content: Content, environment: dict[str, str]) -> Order:
        return Order(
            environment=environment | self._environment | {"TMPDIR": str(folder / TEMPORARY)},
            roles_paths=[
                str(path)
                for path in ([Path(content.role).parent] if content.role else []) + self._edition.roles_paths
            ],
        )

    async def _start(
        self,
        folder: Path,
        content: Content,
        order: Order,
        verbosity: int,
        arguments: list[str],
        on_event: Callable[[Obj], None],
    ) -> PlaybookProcess:
        try:
            async with asyncio.timeout(_SECONDS_FOR_A_WARM_PARENT):
                await self._warm.ready.wait()
        except TimeoutError:
            raise OSError("Ansible cannot be started; the operator's log says why") from None
        order.write(folder)
        return PlaybookProcess(
            shim=self._warm.command,
            folder=folder,
            playbook=content.playbook or write_play(folder, Path(content.role), self._settings.gathers_facts),
            inventory=str(self._settings.inventory or write_inventory(folder)),
            verbosity=verbosity,
            arguments=[*arguments, *self._settings.ansible_args],
            on_event=on_event,
        )


def _explain(code: int, record: RunRecord, oom: OomWitness) -> Failure:
    """For a run that ended badly with no failed task to show for it."""
    if SIGNAL_BASE < code < SIGNAL_BASE + signal.NSIG:
        number = code - SIGNAL_BASE
        account = f" {oom.account()}" if number == signal.SIGKILL else ""
        return Failure(
            "RunKilled", f"ansible-playbook was killed by {signal_name(number)} {record.place}.{account}"
        )
    if code == EXIT_LOST and not record.errors:
        return Failure(
            "RunKilled", f"The process that kept the run was killed {record.place}. {oom.account()}"
        )
    cause = one_line(record.errors) or f"ansible-playbook exited with code {code}"
    return Failure("PlaybookError", f"The playbook could not go on {record.place}: {cause}")


def one_line(errors: Iterable[str]) -> str:
    """Ansible's error with its origin, less the excerpt of the file."""
    text = _SOURCE_EXCERPT.sub("", "\n".join(errors).replace("\r", ""))
    text = _ORIGIN_218.sub(r"Origin: \1:\2:\3", text)
    return " ".join(_ERROR_MARK.sub("", text).replace("<<< caused by >>>", "Cause:").split())
