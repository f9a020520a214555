"""What a run saw of the cluster, so that a later difference can start the next run."""

from typing import NamedTuple

from ansible_operator.kube.cache import Cache
from ansible_operator.kube.interests import View
from ansible_operator.kube.objects import Entry, Key


class _Seen(NamedTuple):
    """Both hashes are None for an absent object, and the second where status does not matter."""

    content: int | None
    status: int | None

    @classmethod
    def of(cls, entry: Entry | None, with_status: bool) -> "_Seen":
        if entry is None:
            return cls(None, None)
        return cls(entry.content_hash, entry.status_hash if with_status else None)

    def differs_from(self, entry: Entry | None) -> bool:
        return self != _Seen.of(entry, with_status=self.status is not None)


class Subscription:
    """Compares states, not events, so the run's own writes and their echoes count for nothing."""

    def __init__(self, cache: Cache, resource: Key) -> None:
        self._cache, self._resource = cache, resource
        self._held: set[Key | View] = set()
        self._seen: dict[Key, _Seen] = {}
        self._views: set[View] = set()
        self._read: set[Key] = set()
        self._overtaken: Key | None = None
        self._given: _Seen | None = None
        self._closed = False

    def __contains__(self, key: Key) -> bool:
        return key in self._seen

    def begin(self, resource: Entry) -> None:
        """The run acts on this state of its resource, even if it reads a later one."""
        self._given = _Seen.of(resource, with_status=False)

    def hold(self, target: Key | View) -> None:
        """Keep the target in the cache until `close`."""
        if target not in self._held and not self._closed:
            self._held.add(target)
            self._cache.hold(target, self._resource)

    def saw(self, key: Key, entry: Entry | None, *, read: bool) -> None:
        """A `read` depends on the status as well; a write does not."""
        self.hold(key)
        # The operator writes the resource's own status after the run.
        if read and key != self._resource:
            self._read.add(key)
        earlier = self._seen.get(key, self._given if key == self._resource else None)
        if earlier and earlier.differs_from(entry):
            self._overtaken = key  # earlier tasks acted on something else
        self.wrote(key, entry)

    def wrote(self, key: Key, entry: Entry | None) -> None:
        self._seen[key] = _Seen.of(entry, with_status=key in self._read)

    def saw_view(self, view: View, members: dict[Key, Entry]) -> None:
        for key, entry in members.items():
            if view in self._views and key not in self._seen:
                self._overtaken = key
            self.saw(key, entry, read=True)
        self._views.add(view)

    def is_changed_by(self, key: Key, entry: Entry | None) -> bool:
        if seen := self._seen.get(key):
            return seen.differs_from(entry)
        return entry is not None and any(view.covers(key, entry.labels) for view in self._views)

    def may_recall(self, target: Key | View) -> bool:
        """The cache cannot vouch for it yet, but has it just as this run has read it.

        Asking again at each step would be dear, and whatever has changed will start the next run.
        """
        informer = self._cache.informer(target.kind, target.namespace)
        if not informer or not informer.is_in_long_first_list:
            return False
        if isinstance(target, Key):
            return target in self._read and not self.is_changed_by(target, self._cache.peek(target))
        members = self._cache.members(target).items()
        return target in self._views and not any(self.is_changed_by(key, entry) for key, entry in members)

    def first_change(self) -> Key | None:
        """An object that is no longer as the run saw it."""
        if self._overtaken:
            return self._overtaken
        known = [key for key in self._seen if self._cache.follows(key)]
        members = [
            key for view in filter(self._cache.follows, self._views) for key in self._cache.members(view)
        ]
        return next((key for key in known + members if self.is_changed_by(key, self._cache.peek(key))), None)

    def close(self) -> None:
        self._closed = True
        while self._held:
            self._cache.release(self._held.pop(), self._resource)
