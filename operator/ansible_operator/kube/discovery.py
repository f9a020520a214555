"""Which kinds the cluster serves."""

import time
from collections.abc import Callable

from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.objects import Kind, api_root, kinds_by_name

# A kind that is found is remembered for good. One that is not may be installed at any moment.
_SECONDS_TO_TRUST_ABSENCE = 2


class Discovery:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._kinds: dict[str, tuple[float, list[Kind]]] = {}
        self._groups: tuple[float, list[str]] = (0, [])

    async def kind(self, api_version: str, name: str) -> Kind | None:
        return await self._find(api_version, lambda kind: kind.name == name)

    async def resource(self, api_version: str, plural: str) -> Kind | None:
        return await self._find(api_version, lambda kind: kind.plural == plural)

    async def groups(self) -> list[str]:
        if time.monotonic() > self._groups[0]:
            listed = await self._client.call("GET", "/apis")
            names = ["", *(group["name"] for group in listed["groups"])]
            self._groups = time.monotonic() + _SECONDS_TO_TRUST_ABSENCE, names
        return self._groups[1]

    async def _find(self, api_version: str, wanted: Callable[[Kind], bool]) -> Kind | None:
        expiry, kinds = self._kinds.get(api_version, (0, []))
        if not any(map(wanted, kinds)) and time.monotonic() > expiry:
            kinds = list(kinds_by_name(api_version, await self._client.find(api_root(api_version))).values())
            self._kinds[api_version] = time.monotonic() + _SECONDS_TO_TRUST_ABSENCE, kinds
        return next(filter(wanted, kinds), None)
