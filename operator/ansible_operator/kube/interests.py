"""Who needs which objects. Indexed, so that a change costs the same in a fleet of any size."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ansible_operator.kube.objects import Key, Kind
from ansible_operator.kube.selectors import Selector

_Pairs = tuple[tuple[str, str | None], ...]


class View(NamedTuple):
    """The objects of a kind, in a namespace or in all, that have certain labels."""

    kind: Kind
    namespace: str
    selector: Selector

    def covers(self, key: Key, labels: Mapping[str, str]) -> bool:
        in_scope = key.kind == self.kind and self.namespace in ("", key.namespace)
        return in_scope and self.selector.matches(labels)


class Interests:
    """A reader is the resource whose run needs the target, or None for the operator itself."""

    def __init__(self) -> None:
        self._readers: dict[Key | View, Counter[Key | None]] = {}
        # A view is found by the labels that it demands. Views are many, but their sets of label names few.
        self._views: dict[tuple[Kind, str, _Pairs], set[View]] = {}
        self._label_names: dict[Kind, Counter[tuple[str, ...]]] = {}

    def __contains__(self, target: Key | View) -> bool:
        return target in self._readers

    def add(self, target: Key | View, reader: Key | None) -> None:
        if target not in self._readers and isinstance(target, View):
            pairs = target.selector.equalities
            self._views.setdefault((target.kind, target.namespace, pairs), set()).add(target)
            self._label_names.setdefault(target.kind, Counter())[_names(pairs)] += 1
        self._readers.setdefault(target, Counter())[reader] += 1

    def remove(self, target: Key | View, reader: Key | None) -> None:
        readers = self._readers[target]
        readers[reader] -= 1
        if not readers[reader]:
            del readers[reader]
        if readers:
            return
        del self._readers[target]
        if isinstance(target, View):
            place = target.kind, target.namespace, target.selector.equalities
            self._views[place].remove(target)
            if not self._views[place]:
                del self._views[place]
            self._label_names[target.kind] -= Counter([_names(place[2])])

    def views_of(self, key: Key, labels: Mapping[str, str]) -> Iterator[View]:
        for names in self._label_names.get(key.kind, ()):
            pairs = tuple((name, labels.get(name)) for name in names)
            for namespace in {"", key.namespace}:
                for view in self._views.get((key.kind, namespace, pairs), ()):
                    if view.selector.matches(labels):
                        yield view

    def readers_of(self, key: Key, labels: Mapping[str, str]) -> list[Key]:
        targets: list[Key | View] = [key, *self.views_of(key, labels)]
        return list(dict.fromkeys(r for target in targets for r in self._readers.get(target, ()) if r))


def _names(pairs: _Pairs) -> tuple[str, ...]:
    return tuple(name for name, _ in pairs)
