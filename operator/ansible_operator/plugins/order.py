"""What the operator tells a run, and the events that the run adds to Ansible's own."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

# The supervisor is alive. `excused` is the seconds that tasks have so far said they may wait.
HEARTBEAT = "operator_on_heartbeat"
# An attempt at a task has timed out or been killed. The data is an `Interruption`.
INTERRUPTED = "operator_on_task_interrupted"
HEARTBEAT_SECONDS = 2
# In a failed result: the reason for the resource's conditions.
REASON_KEY = "operator_reason"

# In the order in which they are installed.
SPEEDUPS = (
    *("stacks", "kubernetes", "plugins", "templates", "variables"),
    *("modules", "payloads", "folders", "walks", "garbage", "tasks"),
)
SPEEDUPS_OFF = "ANSIBLE_OPERATOR_SPEEDUPS_OFF"

_ORDER_FILE = "order.json"
KEEPER_FILE = "keeper.pid"


class Layer(NamedTuple):
    values: dict[str, Any]
    # Whether its strings may be templates.
    templated: bool
    # The variable to whose keys the values are added. Without one, they are variables themselves.
    inside: str = ""


@dataclass(frozen=True, kw_only=True)
class Order:
    """It travels by a file that is removed on reading, since ansible-runner stores argv and environment."""

    environment: dict[str, str]
    # Later ones win.
    variables: list[Layer] = field(default_factory=list)
    roles_paths: list[str]
    task_timeout: float = 0
    task_retries: int = 0
    # Whether the results of tasks that went well are wanted too.
    all_results: bool = False

    def write(self, folder: Path) -> None:
        (folder / _ORDER_FILE).write_text(json.dumps(vars(self)))

    @classmethod
    def take(cls, folder: Path) -> Self:
        order = cls(**json.loads((folder / _ORDER_FILE).read_bytes()))
        (folder / _ORDER_FILE).unlink()
        return order


@dataclass(frozen=True, kw_only=True)
class Interruption:
    task: str
    task_path: str
    timed_out: bool
    # Such as "timed out after 1m" or "was killed by SIGKILL".
    what: str
    # Where it was stuck, or what is known of the kill.
    detail: str
    attempt: int
    attempts: int
    # False when the run cannot go on.
    recoverable: bool = True

    @property
    def retried(self) -> bool:
        return self.recoverable and self.attempt < self.attempts

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
