"""A long operation's phases, and the events that lead from one to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Generic, TypeVar

Phase = TypeVar("Phase", bound=Enum)
Event = TypeVar("Event", bound=Enum)


@dataclass(frozen=True)
class Machine(Generic[Phase, Event]):
    transitions: Mapping[Phase, Mapping[Event, Phase]]

    def after(self, phase: Phase, event: Event) -> Phase:
        """Every run observes an event anew, so one that a phase has no use for leaves it as it is."""
        return self.transitions[phase].get(event, phase)
