"""What a controller remembers of a resource from one run to the next."""

import asyncio
from dataclasses import dataclass

from ansible_operator.controller.outcome import Outcome
from ansible_operator.kube.lookouts import Lookouts
from ansible_operator.kube.objects import Key
from ansible_operator.kube.subscription import Subscription


@dataclass
class Tracked:
    lookouts: Lookouts
    # Of the last run, and of the one under way.
    subscription: Subscription | None = None
    next_subscription: Subscription | None = None
    run: "asyncio.Task[Outcome] | None" = None
    finalizing: bool = False
    last_ending: tuple[str, str] | None = None
    repeats: int = 0

    @property
    def stalled(self) -> bool:
        """Its cause has been said. Pods that keep crashing, or Jobs that keep failing, are then no news."""
        return self.last_ending is not None and self.last_ending[0] == "stalled"

    def follows(self, key: Key) -> bool:
        return any(
            key in subscription
            for subscription in (self.subscription, self.next_subscription)
            if subscription
        )
