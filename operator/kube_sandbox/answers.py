"""What the simulated node answers to a command in a pod. The command is never run."""

import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from kube_sandbox.errors import SandboxError


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    stdout: str | bytes = ""
    stderr: str = ""
    exit_code: int = 0


class Answer(Reply):
    """`command` is searched for in the command's words, joined by spaces. `pod` is a glob."""

    command: re.Pattern[str]
    pod: str = "*"


class Answers:
    """The first that matches is given. A command that none matches fails, so that no test passes on it."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        self._answers = list(answers)

    def answer(self, name: str, command: Sequence[str]) -> Reply:
        for answer in self._answers:
            if fnmatchcase(name, answer.pod) and answer.command.search(" ".join(command)):
                return answer
        return Reply(stderr=f"The simulated node has no answer to {shlex.quote(command[0])}\n", exit_code=127)

    def log(self, name: str) -> str:
        return ""


def read_answers(file: Path) -> list[Answer]:
    try:
        return TypeAdapter(list[Answer]).validate_python(yaml.safe_load(file.read_bytes()))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"answer {p + 1}: " if isinstance(p, int) else f"{p}: " for p in problem["loc"][:2])
        raise SandboxError(f"{file}: {place}{problem['msg']}") from None
    except yaml.YAMLError as error:
        raise SandboxError(f"{file}: {' '.join(str(error).split())}") from None
