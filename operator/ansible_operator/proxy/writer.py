"""One change of the `apply` action: made if it is needed, and with no request if it is not."""

import hashlib
import json
from http import HTTPStatus
from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from ansible_operator.apply.field_ownership import FIELD_MANAGER, owns_all, reassigned
from ansible_operator.apply.manifests import drop_path, drop_undeclared, is_patched, tidied
from ansible_operator.apply.owners import other_holder
from ansible_operator.base.findings import Finding
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import ANNOTATION_PREFIX, APPLY_PATCH, MERGE_PATCH, Entry, Key, Obj, Owner
from ansible_operator.plugins.client import OperatorError
from ansible_operator.proxy.sessions import Session

# The manifest's digest, then a JSON list of the unknown fields that were left out of it, if any.
APPLIED_ANNOTATION = ANNOTATION_PREFIX + "applied"
UNCHANGED = "unchanged"
_MOST_UNKNOWN_FIELDS = 50
_ATTEMPTS_ON_CONFLICT = 5
# The other answers to a patch that names a uid which is no longer the object's.
_ANOTHER_UID = (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")
    object: Obj
    mode: Literal["apply", "create", "patch", "delete"] = "apply"
    owned: bool = True
    take_over: list[str] = []
    hand_over: list[str] = []

    @field_validator("object")
    @classmethod
    def _is_named(cls, obj: Obj) -> Obj:
        metadata = obj["metadata"] if isinstance(obj.get("metadata"), dict) else {}
        names = {
            "apiVersion": obj.get("apiVersion"),
            "kind": obj.get("kind"),
            "metadata.name": metadata.get("name"),
        }
        if "namespace" in metadata:
            names["metadata.namespace"] = metadata["namespace"]
        for field, value in names.items():
            if not value or not isinstance(value, str):
                raise ValueError(f"{field} must be text that is not empty")
        return obj


class Superseded(Exception):
    """The object that a change was decided on has gone, or another has taken its name."""


class Writer:
    def __init__(self, client: KubeClient, cache: Cache, session: Session, dry_run: bool) -> None:
        self._client, self._cache, self._session, self._dry_run = client, cache, session, dry_run
        self._query = {"fieldManager": FIELD_MANAGER} | ({"dryRun": "All"} if dry_run else {})
        # What the objects would be, as far as a dry run has sent them.
        self.foreseen: dict[Key, Obj] = {}

    async def make(self, key: Key, change: Change) -> str:
        """What happened: created, updated, deleted or unchanged."""
        if key.kind.is_secret:
            self._session.redactor.learn_secret(change.object)
        live = await self._cache.get(key)
        step = {"apply": self._apply, "create": self._create, "patch": self._patch, "delete": self._delete}
        meant = _uid_meant(change, live)
        for attempts_left in reversed(range(_ATTEMPTS_ON_CONFLICT)):
            self._session.subscription.saw(key, live, read=False)
            self._session.handled(key.kind, live)
            if meant and (live.uid != meant if live else change.mode == "patch"):
                raise Superseded(f"{key} was {'replaced' if live else 'deleted'} during the run")
            try:
                return await step[change.mode](key, change, live)
            except ApiError as error:
                is_conflict = error.status == HTTPStatus.CONFLICT
                if not attempts_left or not (is_conflict or (meant and error.status in _ANOTHER_UID)):
                    raise
                live = await self._cache.refresh(key)
                if not is_conflict and live and live.uid == meant:
                    raise
        raise AssertionError("the last attempt returns or raises")

    def _manifest(self, key: Key, change: Change, live: Entry | None = None) -> Obj:
        manifest = tidied(change.object, key.kind)
        manifest["metadata"].pop("namespace", None)
        if self._cache.is_watched_kind(key.kind):
            self._session.keep_in_shard(manifest, live)
        if change.owned and self._session.injects_owner:
            self._session.mark_as_owned(manifest, key)
        return manifest

    async def _create(self, key: Key, change: Change, live: Entry | None) -> str:
        if live:
            return UNCHANGED
        path = key.kind.path(key.namespace)
        self._wrote(
            key, await self._client.call("POST", path, self._manifest(key, change), query=self._query)
        )
        return "created"

    async def _patch(self, key: Key, change: Change, live: Entry | None) -> str:
        if not live or is_patched(live.parsed(), change.object):
            return UNCHANGED
        answer = await self._client.call(
            "PATCH", key.path, change.object, query=self._query, content_type=MERGE_PATCH
        )
        return self._verdict(live, self._wrote(key, answer))

    async def _delete(self, key: Key, change: Change, live: Entry | None) -> str:
        if not live or (change.owned and not self._is_owner(live)):
            return UNCHANGED
        if "deletionTimestamp" in live.parsed()["metadata"]:
            return UNCHANGED
        options: Obj = {"propagationPolicy": "Background", "preconditions": {"uid": live.uid}}
        try:
            await self._client.call(
                "DELETE", key.path, options | ({"dryRun": ["All"]} if self._dry_run else {})
            )
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
        self._session.subscription.wrote(key, await self._cache.refresh(key))
        return "deleted"

    async def _apply(self, key: Key, change: Change, live: Entry | None) -> str:
        manifest = self._manifest(key, change, live)
        digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:32]
        if live and live.settled == digest:
            return UNCHANGED
        dropped: list[str] = []
        if live:
            current = live.parsed()
            self._refuse_anothers(key, current)
            managed_fields = reassigned(current, change.take_over, change.hand_over)
            applied, _, unknown = (
                current["metadata"].get("annotations", {}).get(APPLIED_ANNOTATION, "").partition(" ")
            )
            if applied == digest:
                dropped = [path for path in _listed(unknown) if drop_path(manifest, path)]
                if not managed_fields and owns_all(manifest, current):
                    self._settle(key, live, digest, dropped)
                    return UNCHANGED
            if managed_fields and not self._dry_run:
                metadata = {"managedFields": managed_fields, "resourceVersion": str(live.version)}
                patch = {"metadata": metadata}
                self._wrote(key, await self._client.call("PATCH", key.path, patch, content_type=MERGE_PATCH))
        written = self._wrote(key, await self._send(key, manifest, digest, dropped))
        self._settle(key, written, digest, dropped)
        return self._verdict(live, written)

    async def _send(self, key: Key, manifest: Obj, digest: str, dropped: list[str]) -> Obj:
        """Leaves out each field that the server does not know, adding its path to `dropped`."""
        query = self._query | {"force": "true"}
        annotations = manifest["metadata"].setdefault("annotations", {})
        while True:
            if isinstance(annotations, dict):
                annotations[APPLIED_ANNOTATION] = f"{digest} {json.dumps(dropped)}" if dropped else digest
            try:
                return await self._client.call(
                    "PATCH", key.path, manifest, query=query, content_type=APPLY_PATCH
                )
            except ApiError as error:
                unknown = drop_undeclared(manifest, str(error))
                if not unknown or len(dropped) > _MOST_UNKNOWN_FIELDS:
                    raise
                dropped += unknown

    def _settle(self, key: Key, entry: Entry, digest: str, dropped: list[str]) -> None:
        if not dropped:  # with them, each run must come here to repeat the warning
            entry.settled = digest
        for path in sorted(dropped):
            message = f"{key} has no field {path.lstrip('.')}, so it is left out. Check its spelling."
            self._session.findings.append(Finding(reason="UnknownField", message=message, severity="warning"))

    def _wrote(self, key: Key, answer: Obj) -> Entry:
        if self._dry_run:
            self.foreseen[key] = answer
            return Entry.of(answer)
        entry = self._cache.observe(key.kind, answer)
        self._session.subscription.wrote(key, entry)
        return entry

    def _is_owner(self, live: Entry) -> bool:
        us = Owner.of(self._session.key)
        return any(us in (owner, owner._replace(namespace="")) for owner in live.owners)

    def _refuse_anothers(self, key: Key, current: Obj) -> None:
        us = self._session.key
        if holder := other_holder(current, us.kind.name, us.name):
            message = f"{key} belongs to {holder}. Delete it, or give this resource another name."
            raise OperatorError(message, "Conflict")

    @staticmethod
    def _verdict(before: Entry | None, after: Entry) -> str:
        if before is None:
            return "created"
        return UNCHANGED if before.content_hash == after.content_hash else "updated"


def _uid_meant(change: Change, live: Entry | None) -> str:
    """A deletion that names no uid is of the object that was there when it began."""
    given = change.object["metadata"].get("uid") if change.mode in ("patch", "delete") else ""
    return str(given or (live.uid if live and change.mode == "delete" else ""))


def _listed(text: str) -> list[str]:
    try:
        return [str(path) for path in json.loads(text or "[]")]
    except (ValueError, TypeError):
        return []
