"""Which resources a change to another object concerns."""

from collections.abc import Iterator, Mapping

from ansible_operator.config.watches import Watch
from ansible_operator.controller.queue import Cause
from ansible_operator.controller.tracked import Tracked
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.objects import Entry, Key, Kind


class Dependents:
    def __init__(self, cache: Cache, resources: Mapping[Key, Tracked], injects_owners: bool) -> None:
        self._cache, self._resources, self._injects_owners = cache, resources, injects_owners

    def concerned(
        self, watch: Watch, kind: Kind, key: Key, old: Entry | None, new: Entry | None
    ) -> Iterator[tuple[Key, Cause]]:
        """The resources of the watch's kind that must be run."""
        if not watch.watch_dependent_resources or watch.excludes(key.kind.api_version, key.kind.name):
            return
        cause = Cause(f"{key} {'changed' if old and new else 'appeared' if new else 'was deleted'}")
        for reader in self._cache.readers_of(key, new):
            resource = self._resources.get(reader)
            # A run under way is compared with the cluster when it ends.
            last_run = resource.subscription if resource and not resource.run else None
            if resource and last_run and last_run.is_changed_by(key, new):
                yield reader, cause._replace(repeat=resource.stalled)
        if old and (not new or (old.uid, old.content_hash) != (new.uid, new.content_hash)):
            yield from ((owner, cause) for owner in self._owners(watch, kind, key, old))

    def _owners(self, watch: Watch, kind: Kind, key: Key, entry: Entry) -> Iterator[Key]:
        # A role that repeats an Event raises its count, and would start its own next run for ever.
        if not self._injects_owners or key.kind.name == "Event":
            return
        if not key.kind.namespaced and not watch.watch_cluster_scoped_resources:
            return
        for owner in entry.owners:
            if (owner.group, owner.kind) == (watch.group, watch.kind):
                owner_key = kind.key(owner.namespace, owner.name)
                resource = self._resources.get(owner_key)
                # A subscription knows the run's own writes from others', so it has the last word.
                if resource and owner_key != key and not resource.follows(key):
                    yield owner_key
