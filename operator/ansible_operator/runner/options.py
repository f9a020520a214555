"""The settings of one run: an annotation beats the watch, which beats the flag."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from ansible_operator.base.durations import parse_duration
from ansible_operator.config.settings import MAX_VERBOSITY, Settings
from ansible_operator.config.watches import Watch
from ansible_operator.kube.objects import ANNOTATION_PREFIX, Obj

T = TypeVar("T")
_DEFAULT_ARTIFACTS = 20


class BadAnnotation(ValueError):
    pass


def _count(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or len(text) > 9 or int(text) > most:
            raise ValueError(f"{text[:50]!r} is not a whole number from 0 to {most}")
        return int(text)

    return parse


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    reconcile_period: float
    task_timeout: float
    task_retries: int
    run_timeout: float
    verbosity: int
    streams_output: bool
    # 0 keeps all.
    artifacts: int
    # About annotations that were passed over.
    complaints: list[str]

    @classmethod
    def of(cls, resource: Obj, watch: Watch, settings: Settings) -> Self:
        annotations = resource["metadata"].get("annotations") or {}
        complaints = []

        def choose(name: str, parse: Callable[[str], T], *fallbacks: T | None, vital: bool = True) -> T:
            if (text := annotations.get(ANNOTATION_PREFIX + name)) is not None:
                try:
                    return parse(text.strip())
                except ValueError as error:
                    words = name.replace("-", " ")
                    complaints.append(
                        f"Unable to parse {words} annotation: {ANNOTATION_PREFIX}{name}: {error}"
                    )
                    if vital:
                        raise BadAnnotation(complaints[-1]) from None
            return next(value for value in fallbacks if value is not None)

        period = watch.reconcile_period or settings.reconcile_period
        verbosity = choose("verbosity", _count(MAX_VERBOSITY), -1, vital=False)
        artifacts = watch.max_runner_artifacts or _DEFAULT_ARTIFACTS
        return cls(
            reconcile_period=choose("reconcile-period", parse_duration, period),
            task_timeout=choose("task-timeout", parse_duration, watch.task_timeout, settings.task_timeout),
            task_retries=choose("task-retries", _count(100), watch.task_retries, settings.task_retries),
            run_timeout=choose("run-timeout", parse_duration, watch.run_timeout, settings.run_timeout),
            verbosity=settings.verbosity_for(watch.group, watch.kind) if verbosity < 0 else verbosity,
            streams_output=verbosity > 0 or settings.streams_output,
            artifacts=choose("max-runner-artifacts", _count(10**6), artifacts, vital=False),
            complaints=complaints,
        )
