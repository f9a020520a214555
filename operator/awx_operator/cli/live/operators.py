"""The operators that watch a namespace: as a rule one, or else shards, among which labels decide."""

from collections.abc import Iterable
from dataclasses import dataclass

from awx_operator.cli import output
from awx_operator.cli.live.api import Api, Refused
from awx_operator.cli.live.manager import Manager
from awx_operator.core.objects import Object, name_of

_LABELS = {"control-plane": "controller-manager"}


@dataclass(frozen=True)
class Operators:
    all: list[Manager]

    @property
    def are_shards(self) -> bool:
        return any(manager.is_shard for manager in self.all)

    def serving(self, resource: Object) -> list[Manager]:
        """Those that are scaled to zero come last."""
        return sorted((item for item in self.all if item.serves(resource)), key=lambda item: item.is_stopped)

    def left_out(self, resources: Iterable[Object]) -> str:
        """A sentence on those that no shard serves, if there are any."""
        titles = [f"{item['kind']} {name_of(item)}" for item in resources if not self.serving(item)]
        if not titles or not self.are_shards:
            return ""
        selectors = " or ".join(dict.fromkeys(f"`{manager.selector_text}`" for manager in self.all))
        problem = f"no shard's selector matches {output.listed(titles, 5)}"
        return f"{problem}, so no operator acts there; give labels that match {selectors}"

    def deciding_labels(self, resource: Object) -> dict[str, str]:
        """With these, a new resource goes to the same shard."""
        selectors = filter(None, (manager.selector for manager in self.all))
        keys = {key for selector in selectors for key, _, _ in selector.expressions}
        return {key: value for key, value in resource["metadata"].get("labels", {}).items() if key in keys}


def find_operators(api: Api) -> Operators:
    """In the namespace itself; unless one there serves it whole, also in any other that the user may see."""
    found = _managers(api, api.namespace)
    if all(manager.is_shard for manager in found):
        try:
            found += [manager for manager in _managers(api, "") if manager.namespace != api.namespace]
        except Refused as error:
            if not error.is_forbidden:
                raise
    return Operators(found)


def _managers(api: Api, namespace: str) -> list[Manager]:
    managers = (Manager(api, item) for item in api.select("Deployment", _LABELS, namespace=namespace))
    return [manager for manager in managers if manager.container and manager.watches(api.namespace)]
