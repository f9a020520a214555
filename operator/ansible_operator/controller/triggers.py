"""Which changes to a watched resource start a run."""

from ansible_operator.controller.queue import Cause
from ansible_operator.kube.objects import ANNOTATION_PREFIX, Entry, Obj
from ansible_operator.watches import Watch

REQUEST_ANNOTATION = ANNOTATION_PREFIX + "reconcile-requested-at"
PAUSE_ANNOTATION = ANNOTATION_PREFIX + "paused"


def is_paused(resource: Obj) -> bool:
    """An unclear value pauses, to be safe. A deletion goes ahead, or its namespace could never go."""
    metadata = resource["metadata"]
    value = (metadata.get("annotations") or {}).get(PAUSE_ANNOTATION, "false")
    return value.strip().lower() != "false" and "deletionTimestamp" not in metadata


def cause_of_change(watch: Watch, old: Entry, new: Entry) -> Cause | None:
    """For a resource that matches the watch's selector."""
    if old.content_hash == new.content_hash:
        return None
    before, after = old.parsed()["metadata"], new.parsed()["metadata"]
    notes_before, notes_after = before.get("annotations") or {}, after.get("annotations") or {}
    if "deletionTimestamp" in after and "deletionTimestamp" not in before:
        return Cause("it is being deleted")
    if "generation" not in after or before.get("generation") != after["generation"]:
        return Cause("it changed")
    if not watch.label_selector.matches(old.labels):
        return Cause("it now matches the selector")
    if notes_before.get(REQUEST_ANNOTATION) != notes_after.get(REQUEST_ANNOTATION):
        return Cause("a run was requested")
    if notes_before.get(PAUSE_ANNOTATION) != notes_after.get(PAUSE_ANNOTATION):
        return Cause("it was paused or resumed")
    if watch.watch_annotations_changes and notes_before != notes_after:
        return Cause("its annotations changed")
    return None
