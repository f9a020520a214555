"""The flags of `run`, which take every form that the Go runtime's do."""

import argparse
import dataclasses
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ansible_operator.base.durations import parse_duration
from ansible_operator.base.errors import FatalError
from ansible_operator.config.settings import FALSE_WORDS, MAX_VERBOSITY, TRUE_WORDS, Address, Settings
from ansible_operator.kube.selectors import Selector
from ansible_operator.process.limits import Limits

T = TypeVar("T")
_RENAMED = {"metrics_addr": "metrics_bind_address", "enable_leader_election": "leader_elect"}
_DEFAULT_METRICS_ADDRESS = Address("", 8443)
_WORKER_VARIABLES = ("MAX_CONCURRENT_RECONCILES_", "WORKER_")
_TIME_ENCODINGS = ["epoch", "millis", "nano", "iso8601", "rfc3339", "rfc3339nano"]


def _explained(convert: Callable[[str], T]) -> Callable[[str], T]:
    """argparse shows the message of an ArgumentTypeError only."""

    def parse(text: str) -> T:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return parse


def _number(least: int, most: int = 65535) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ValueError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return parse


def _boolean(text: str) -> bool:
    if text not in TRUE_WORDS + FALSE_WORDS:
        raise ValueError(f"{text!r} is neither true nor false")
    return text in TRUE_WORDS


def _positive_duration(text: str) -> float:
    if seconds := parse_duration(text):
        return seconds
    raise ValueError("it must be longer than 0")


def _address(text: str) -> Address | None:
    if text in ("0", ""):
        return None
    host, colon, port = text.rpartition(":")
    if not colon:
        raise ValueError(f"{text!r} is not HOST:PORT, :PORT or 0")
    return Address(host.strip("[]"), _number(0)(port))


def _words(text: str) -> list[str]:
    return shlex.split(text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else text)


def _log_level(text: str) -> str:
    if text.isdecimal() and int(text) > 0:
        return "debug"
    if text.lower() not in ("debug", "info", "error"):
        raise ValueError(f"{text!r} is not debug, info, error or a number from 1")
    return text.lower()


def add_flags(parser: argparse.ArgumentParser, *, watches_file: Path, reconcile_period: str) -> None:
    group: Any = parser

    def flag(name: str, convert: Callable[[str], Any], default: Any, text: str, **more: Any) -> None:
        shown = " (default: %(default)s)" if default not in (None, "", argparse.SUPPRESS) else ""
        more.setdefault("metavar", None if "choices" in more else "VALUE")
        described = text + shown if text else argparse.SUPPRESS
        group.add_argument(name, type=_explained(convert), default=default, help=described, **more)

    def switch(name: str, text: str, default: Any = "false") -> None:
        flag(name, _boolean, default, text, nargs="?", const=True, metavar="true|false")

    unset, limits = argparse.SUPPRESS, Limits()
    group = parser.add_argument_group("what to run")
    flag("--watches-file", Path, watches_file, "maps kinds to playbooks and roles")
    switch("--reload", "pick up changes to the watches file, playbooks and roles")
    flag("--reconcile-period", parse_duration, reconcile_period, "from a good run to the next; 0 is never")
    flag("--watch-label-selector", Selector.parse, "", "serve only the resources that match, as one shard")
    flag("--max-concurrent-reconciles", _number(1), limits.runs_for_each_kind, "runs at once, for each kind")
    flag("--max-concurrent-runs", _number(0), unset, "runs at once, in all (default: by the memory limit)")
    switch("--inject-owner-ref", "make a resource the owner of what its run creates", "true")

    group = parser.add_argument_group("deadlines (0 turns one off)")
    flag("--task-timeout", parse_duration, "10m", "a task is killed after this long")
    flag("--task-retries", _number(0, 100), 2, "further attempts at a task that was killed")
    flag("--run-timeout", parse_duration, "1h", "a run is killed after this long")
    flag("--graceful-shutdown-timeout", parse_duration, "5s", "how long runs may go on after SIGTERM")

    group = parser.add_argument_group("cluster")
    flag("--kubeconfig", str, None, "instead of $KUBECONFIG, the pod's account or ~/.kube/config")
    flag("--api-timeout", _positive_duration, "35s", "a silent API server counts as lost after this long")
    flag("--kube-api-qps", _number(0), 100, "requests a second, after a burst; 0 is any number")
    flag("--kube-api-burst", _number(1), 200, "requests that may go at once")
    flag("--cache-sync-timeout", _positive_duration, "2m", "exit if no kind can be listed for this long")
    flag("--proxy-port", _number(0), 8888, "loopback port of the roles' proxy; 0 is any")

    group = parser.add_argument_group("Ansible")
    flag("--ansible-verbosity", _number(0, MAX_VERBOSITY), 2, "number of -v")
    flag("--ansible-roles-path", str, None, "instead of $ANSIBLE_ROLES_PATH")
    flag("--ansible-collections-path", str, None, "instead of $ANSIBLE_COLLECTIONS_PATH")
    flag("--ansible-args", _words, "", "further arguments for ansible-playbook")
    flag("--ansible-log-events", str.lower, "tasks", "tasks, everything or nothing")

    group = parser.add_argument_group("metrics and probes")
    flag("--metrics-bind-address", _address, unset, "serves /metrics; 0 turns it off (default: :8443)")
    flag("--metrics-addr", _address, unset, "")
    switch("--metrics-secure", "serve metrics over HTTPS")
    switch("--metrics-require-rbac", "admit only accounts that may get /metrics")
    certificates = "/tmp/k8s-metrics-server/serving-certs"
    flag("--metrics-cert-dir", Path, certificates, "holds tls.crt and tls.key; else self-signed")
    flag("--metrics-api-port", _number(0), 5050, "loopback port for osdk_metric; 0 is any")
    switch("--enable-http2", "")
    flag("--health-probe-bind-address", _address, ":6789", "serves /healthz and /readyz; 0 turns it off")

    group = parser.add_argument_group("leader election")
    switch("--leader-elect", "run only while holding a Lease", unset)
    switch("--enable-leader-election", "", unset)
    flag("--leader-election-id", str, None, "the Lease's name")
    flag("--leader-election-namespace", str, None, "the Lease's namespace, if not the pod's")
    flag("--leader-elect-lease-duration", _positive_duration, "15s", "a silent leader is replaced after this")
    flag("--leader-elect-renew-deadline", _positive_duration, "10s", "a leader that cannot renew exits")
    flag("--leader-elect-resource-lock", str, None, "")

    group = parser.add_argument_group("logs")
    flag("--zap-log-level", _log_level, None, "debug, info or error (default: info)")
    flag(
        "--zap-encoder", str.lower, None, "console is for people (default: json)", choices=["json", "console"]
    )
    switch("--zap-devel", "console format and debug level")
    levels = ["info", "error", "panic"]
    flag("--zap-stacktrace-level", str.lower, "error", "panic hides the traces of bugs", choices=levels)
    flag("--zap-time-encoding", str.lower, "rfc3339", "format of `ts`", choices=_TIME_ENCODINGS)


def settings_from(flags: argparse.Namespace, base: Path) -> Settings:
    values = dict(vars(flags))
    for old, new in _RENAMED.items():
        if old in values:
            if new in values:
                raise FatalError(f"--{old} and --{new} are one flag; give only the second".replace("_", "-"))
            values[new] = values[old]
    values.setdefault("metrics_bind_address", _DEFAULT_METRICS_ADDRESS)
    values.setdefault("leader_elect", False)
    values["leader_election_id"] = values["leader_election_id"] or os.environ.get("OPERATOR_NAME")
    names = {field.name for field in dataclasses.fields(Settings)}
    settings = Settings(base=base, **{name: value for name, value in values.items() if name in names})
    if "max_concurrent_runs" not in values and (room := Limits().runs_in_all):
        settings = dataclasses.replace(
            settings, max_concurrent_runs=max(room, _most_workers_asked_for(settings))
        )
    if settings.metrics_require_rbac and not settings.metrics_secure:
        raise FatalError("--metrics-require-rbac needs --metrics-secure, or tokens would travel unencrypted")
    if settings.leader_elect and not settings.leader_election_id:
        raise FatalError("--leader-elect needs --leader-election-id, the name of the Lease")
    if settings.is_shard and not settings.leader_elect:
        raise FatalError(
            "--watch-label-selector needs --leader-elect: shards know each other by their Leases"
        )
    if settings.leader_elect_renew_deadline >= settings.leader_elect_lease_duration:
        raise FatalError("--leader-elect-renew-deadline must be shorter than --leader-elect-lease-duration")
    return settings


def _most_workers_asked_for(settings: Settings) -> int:
    """A number that the user has given beats one that is derived from the memory limit."""
    texts = [text for name, text in settings.environ.items() if name.startswith(_WORKER_VARIABLES)]
    numbers = [int(text) for text in texts if text.isdecimal()]
    if settings.max_concurrent_reconciles != Limits().runs_for_each_kind:
        numbers.append(settings.max_concurrent_reconciles)
    return max(numbers, default=0)
