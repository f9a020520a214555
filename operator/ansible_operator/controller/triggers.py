"""Which states and changes of a watched resource start a run."""

from ansible_operator.config.watches import Watch
from ansible_operator.controller import conditions as c
from ansible_operator.controller.queue import Cause
from ansible_operator.kube.objects import ANNOTATION_PREFIX, Entry, Obj
from ansible_operator.kube.selectors import Selector

REQUEST_ANNOTATION = ANNOTATION_PREFIX + "reconcile-requested-at"
PAUSE_ANNOTATION = ANNOTATION_PREFIX + "paused"


def is_being_deleted(resource: Obj) -> bool:
    return "deletionTimestamp" in resource["metadata"]


def is_paused(resource: Obj) -> bool:
    """An unclear value pauses, to be safe. A deletion goes ahead, or its namespace could never go."""
    value = (resource["metadata"].get("annotations") or {}).get(PAUSE_ANNOTATION, "false")
    return value.strip().lower() != "false" and not is_being_deleted(resource)


def cause_at_start(watch: Watch, resource: Obj) -> Cause | None:
    """What was done while no operator ran goes before the others. None for a finished one-shot resource."""
    if is_being_deleted(resource) or (watch.manage_status and _has_news(resource)):
        return Cause("the operator started")
    if _is_finished(watch, resource) and c.is_true(c.conditions_of(resource), c.READY):
        return None
    return Cause("the operator started", urgent=False)


def is_inherited(watch: Watch, resource: Obj) -> bool:
    """The Go runtime has finished it, and nothing has been asked of it since."""
    is_new_here = not c.find(c.conditions_of(resource), c.RECONCILING)
    is_at_rest = not (is_being_deleted(resource) or is_paused(resource) or _has_news(resource))
    return _is_finished(watch, resource) and is_new_here and is_at_rest


def _is_finished(watch: Watch, resource: Obj) -> bool:
    guarded = not watch.finalizer or watch.finalizer.name in resource["metadata"].get("finalizers", [])
    succeeded = watch.manage_status and c.is_true(c.conditions_of(resource), c.SUCCESSFUL)
    return watch.one_shot and guarded and succeeded


def _has_news(resource: Obj) -> bool:
    metadata, conditions = resource["metadata"], c.conditions_of(resource)
    if not conditions:
        return True
    if observed := c.find(conditions, c.RECONCILING).get("observedGeneration"):
        return bool(observed != metadata.get("generation"))
    # The CRD prunes that field, so the times of the last writes must tell.
    edited = reported = ""
    for writer in metadata.get("managedFields") or []:
        if writer.get("subresource") == "status":
            reported = max(reported, writer.get("time") or "")
        elif "f:spec" in (writer.get("fieldsV1") or {}):
            edited = max(edited, writer.get("time") or "")
    return edited > reported > ""


def cause_of_change(watch: Watch, old: Entry, new: Entry, selector: Selector) -> Cause | None:
    """For a resource that matches the selector."""
    if old.content_hash == new.content_hash:
        return None
    before, after = old.parsed()["metadata"], new.parsed()["metadata"]
    notes_before, notes_after = before.get("annotations") or {}, after.get("annotations") or {}
    if "deletionTimestamp" in after and "deletionTimestamp" not in before:
        return Cause("it is being deleted")
    if "generation" not in after or before.get("generation") != after["generation"]:
        return Cause("it changed")
    if not selector.matches(old.labels):
        return Cause("it now matches the selector")
    if notes_before.get(REQUEST_ANNOTATION) != notes_after.get(REQUEST_ANNOTATION):
        return Cause("a run was requested")
    if notes_before.get(PAUSE_ANNOTATION) != notes_after.get(PAUSE_ANNOTATION):
        return Cause("it was paused or resumed")
    if watch.watch_annotations_changes and notes_before != notes_after:
        return Cause("its annotations changed")
    return None
