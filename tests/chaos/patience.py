"""How long the operator may take to come to rest. A busy machine slows every step, and stops none."""

import time

_MOST_SPELLS = 5  # what goes round in circles changes all the time


class Patience:
    def __init__(self, seconds, clock=time.monotonic):
        self._seconds, self._clock, self._since = seconds, clock, {}
        self._deadline = clock() + seconds * _MOST_SPELLS

    def bear(self, obstacles):
        """Raises the first of these Violations that has been there, word for word, for too long."""
        now = self._clock()
        self._since = {str(obstacle): self._since.get(str(obstacle), now) for obstacle in obstacles}
        for obstacle in obstacles:
            if now > self._deadline or now - self._since[str(obstacle)] > self._seconds:
                raise obstacle
