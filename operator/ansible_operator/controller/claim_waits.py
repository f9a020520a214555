"""One kind's side of the claims: when to ask again, and saying why a resource is not run."""

from dataclasses import dataclass

from ansible_operator.controller.claims import Claims
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.events import Recorder
from ansible_operator.kube.objects import Key, Obj
from ansible_operator.telemetry.logs import get_logger

# A run that is under way in the old shard usually ends within a second or two.
_FIRST_LOOK, _LONGEST_LOOK = 0.25, 30

log = get_logger("shards")


@dataclass
class _Wait:
    uid: str
    delay: float = 0


class ClaimWaits:
    def __init__(self, claims: Claims, recorder: Recorder) -> None:
        self._claims, self._recorder = claims, recorder
        self._waits: dict[Key, _Wait] = {}

    async def seconds_to_wait(self, key: Key, resource: Obj) -> float:
        """0 if the resource may be run."""
        uid = resource["metadata"]["uid"]
        if key in self._waits and self._waits[key].uid != uid:
            self.forget(key)
        wait, lines = (
            self._waits.setdefault(key, _Wait(uid)),
            log.bind(name=key.name, namespace=key.namespace),
        )
        try:
            if not (rival := await self._claims.take(key, uid)):
                wait.delay = 0
                return 0
            reason, cause = "Conflict", f"The shard with the Lease {rival} still holds this resource."
            advice = "If its run has ended, both shards' selectors match; make only one match."
        except ApiError as error:
            reason, cause = error.reason or "Conflict", f"This resource cannot be claimed: {error}."
            advice = "A shard must get, list, create, update and delete Leases."
        finally:
            self._waits[key] = wait  # it may have been forgotten meanwhile, and yet be claimed
        earlier, wait.delay = wait.delay, min(wait.delay * 2 or _FIRST_LOOK, _LONGEST_LOOK)
        if not earlier:
            lines.info("Waiting for a claim", message=cause)
        elif wait.delay == _LONGEST_LOOK:  # its conditions are the other shard's to write
            self._recorder.record(resource, reason, f"{cause} {advice}", warning=True)
            if earlier < _LONGEST_LOOK:
                lines.error("Still waiting for a claim", error=f"{cause} {advice}")
        return wait.delay

    def forget(self, key: Key) -> None:
        if wait := self._waits.pop(key, None):
            self._claims.give_up(wait.uid)
