"""What the flags and the environment say."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ansible_operator.base.errors import FatalError
from ansible_operator.kube.selectors import Selector

TRUE_WORDS = ("1", "t", "T", "true", "True", "TRUE")
FALSE_WORDS = ("0", "f", "F", "false", "False", "FALSE")
MAX_VERBOSITY = 7
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field but the last two is the flag of that name; `flags.py` describes them."""

    watches_file: Path
    reload: bool
    reconcile_period: float
    watch_label_selector: Selector
    max_concurrent_reconciles: int
    max_concurrent_runs: int = 0
    inject_owner_ref: bool
    task_timeout: float
    task_retries: int
    run_timeout: float
    graceful_shutdown_timeout: float
    kubeconfig: str | None
    api_timeout: float
    kube_api_qps: int
    kube_api_burst: int
    cache_sync_timeout: float
    ansible_verbosity: int
    ansible_roles_path: str | None
    ansible_collections_path: str | None
    ansible_args: list[str]
    ansible_log_events: str
    metrics_bind_address: Address | None
    metrics_secure: bool
    metrics_require_rbac: bool
    metrics_cert_dir: Path
    metrics_api_port: int
    health_probe_bind_address: Address | None
    proxy_port: int
    leader_elect: bool
    leader_election_id: str | None
    leader_election_namespace: str | None
    leader_elect_lease_duration: float
    leader_elect_renew_deadline: float
    # Where relative playbooks and roles start.
    base: Path
    environ: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)

    @property
    def namespaces(self) -> frozenset[str]:
        """Empty means all."""
        names = {name.strip() for name in self.environ.get("WATCH_NAMESPACE", "").split(",")} - {""}
        for name in sorted(names):
            if not _NAMESPACE.fullmatch(name):
                raise FatalError(f"WATCH_NAMESPACE: {name!r} is not a namespace; separate names by commas")
        return frozenset(names)

    @property
    def is_shard(self) -> bool:
        return bool(self.watch_label_selector.expressions)

    @property
    def roles_paths(self) -> list[Path]:
        return _paths(self.ansible_roles_path or self.environ.get("ANSIBLE_ROLES_PATH", ""))

    @property
    def collections_paths(self) -> list[Path]:
        return _paths(self.ansible_collections_path or self.environ.get("ANSIBLE_COLLECTIONS_PATH", ""))

    @property
    def inventory(self) -> Path | None:
        name = self.environ.get("ANSIBLE_INVENTORY")
        return Path(name).expanduser().absolute() if name else None

    @property
    def prints_whole_output(self) -> bool:
        return self.environ.get("ANSIBLE_DEBUG_LOGS") in TRUE_WORDS

    @property
    def streams_output(self) -> bool:
        return bool(self._number("ANSIBLE_VERBOSITY"))

    @property
    def gathers_facts(self) -> bool:
        return self.environ.get("ANSIBLE_GATHERING") != "explicit"

    def workers_for(self, group: str, kind: str) -> int:
        name = _for_kind("MAX_CONCURRENT_RECONCILES", group, kind)
        if name not in self.environ:
            name = _for_kind("WORKER", group, kind)
        return self._number(name) or self.max_concurrent_reconciles

    def verbosity_for(self, group: str, kind: str) -> int:
        number = self._number(_for_kind("ANSIBLE_VERBOSITY", group, kind))
        return self.ansible_verbosity if number is None or number > MAX_VERBOSITY else number

    def _number(self, variable: str) -> int | None:
        text = self.environ.get(variable, "")
        return int(text) if text.isdecimal() else None


def _for_kind(prefix: str, group: str, kind: str) -> str:
    return f"{prefix}_{kind}_{group}".upper().replace(".", "_")


def _paths(text: str) -> list[Path]:
    return [Path(part).expanduser().absolute() for part in text.split(":") if part]
