"""Whether the operator may manage a kind, asked without a request that would be refused."""

import time

from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.objects import Kind, group_of

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_VERBS = ("patch", "list", "watch", "get", "create", "delete")
# A right that is found is remembered for good: a request that it no longer covers says so itself.
_SECONDS_TO_TRUST_REFUSAL = 10


class Rights:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._granted: set[tuple[Kind, str]] = set()
        self._refused_until: dict[tuple[Kind, str], float] = {}

    async def cover(self, kind: Kind, namespace: str) -> bool:
        key = kind, namespace
        if key in self._granted or time.monotonic() < self._refused_until.get(key, 0):
            return key in self._granted
        place = {"group": group_of(kind.api_version), "resource": kind.plural, "namespace": namespace}
        for verb in _VERBS:
            review = {"spec": {"resourceAttributes": place | {"verb": verb}}}
            if not (await self._client.call("POST", _REVIEWS, review))["status"]["allowed"]:
                self._refused_until[key] = time.monotonic() + _SECONDS_TO_TRUST_REFUSAL
                return False
        self._granted.add(key)
        return True
