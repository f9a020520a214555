"""Tells the log and the metrics when the API server is lost, and when it is back."""

import time

from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import get_logger

_SECONDS_BETWEEN_OUTAGE_LINES = 10

log = get_logger("client")


class Outage:
    """One line when trouble starts and one when it ends, however many requests meet it."""

    def __init__(self) -> None:
        self.reported = False  # trouble at start-up ends the program with a line of its own
        self._open = False
        self._next_line_at = 0.0

    def begin(self, cause: str) -> None:
        metrics.api_reachable.set(0)
        if self.reported and not self._open and time.monotonic() >= self._next_line_at:
            self._open = True
            log.error("Lost the API server; trying again", error=cause)

    def end(self) -> None:
        metrics.api_reachable.set(1)
        if self._open:
            self._open = False
            # A server that is starting answers some requests and fails others.
            self._next_line_at = time.monotonic() + _SECONDS_BETWEEN_OUTAGE_LINES
            log.info("The API server answers again")
