"""A real cluster under a stage. Its only requests other than reads are dry runs."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from ansible_operator.apply.field_ownership import FIELD_MANAGER, reassigned
from ansible_operator.apply.manifests import drop_undeclared
from awx_operator.cli.live.api import Api, Refused
from awx_operator.cli.masking import Masker
from awx_operator.cli.preview.stage import key_of
from awx_operator.cli.preview.take_over import after_take_over
from awx_operator.core.changes import Change
from awx_operator.core.findings import Finding, Stalled, warning
from awx_operator.core.objects import Object, annotation, name_of

_APPLY = "application/apply-patch+yaml"
_DRY = {"dryRun": "All", "fieldManager": FIELD_MANAGER}


def _left_by_kubectl(live: Object | None) -> Object:
    """`kubectl apply` removes only the fields that it has set, and so keeps those of a later patch."""
    applied = annotation(live, "kubectl.kubernetes.io/last-applied-configuration")
    if not live or not applied:
        return {}
    before = json.loads(applied).get("spec") or {}
    return {key: value for key, value in (live.get("spec") or {}).items() if key not in before}


class DryRun:
    def __init__(self, api: Api, masker: Masker) -> None:
        self.namespace = api.namespace
        self.warnings: list[Finding] = []
        self._api, self._masker = api, masker
        self._seen: dict[str, list[Object]] = {}

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        """Each is read once, and only in this namespace, so that the whole rehearsal sees one state."""
        keys = [json.dumps(reference, sort_keys=True) for reference in references]
        for key, reference in zip(keys, references, strict=True):
            if key not in self._seen:
                self._seen[key] = self._api.read([{**reference, "namespace": self.namespace}])[0]
                self._masker.learn(self._seen[key])
        return [self._seen[key] for key in keys]

    def api_groups(self) -> set[str]:
        return self._api.api_groups()

    def serves(self, api_version: str, kind: str) -> bool:
        return self._api.kind(kind, api_version) is not None

    def resource(self, wanted: Object) -> tuple[Object | None, Object]:
        """As it is now, and as it would be stored: with its CRD's defaults, and without what that drops."""
        kind, name = self._api.served(wanted["kind"]), name_of(wanted)
        live = self._api.get(kind.name, name)
        metadata: Object = dict(live["metadata"]) if live else {"name": name}
        for field in ("labels", "annotations"):
            metadata[field] = metadata.get(field, {}) | (wanted["metadata"].get(field) or {})
        body: Object = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
        body["spec"] = _left_by_kubectl(live) | (wanted.get("spec") or {})
        stored = (
            self._replace(body) if live else self._api.call("POST", kind.path(self.namespace), body, **_DRY)
        )
        if dropped := [
            k for k, v in body["spec"].items() if v is not None and k not in stored.get("spec", {})
        ]:
            message = f"{kind.name} {name}: the cluster's CRD drops {', '.join(dropped)}; update the CRDs"
            self.warnings.append(warning("FieldIgnored", message))
        return live, stored

    def outcome(self, manifest: Object, live: Object | None, change: Change) -> Object:
        self._masker.learn([manifest])
        try:
            if live and (
                managers := reassigned(live, change.get("take_over", []), change.get("hand_over", []))
            ):
                return self._replace(after_take_over(manifest, live, managers, change.get("hand_over", [])))
            return self._apply(manifest)
        except Refused as error:
            # What it refers to, such as a RoleBinding's Role, would be there by then.
            if error.status == HTTPStatus.NOT_FOUND and not live:
                return manifest
            if error.reason != "Rejected":
                raise
            raise Stalled("Rejected", f"cannot apply {' '.join(key_of(manifest))}: {error}") from None

    def _apply(self, manifest: Object) -> Object:
        while True:
            try:
                return self._api.call("PATCH", self._path(manifest), manifest, _APPLY, force="true", **_DRY)
            except Refused as error:
                unknown = drop_undeclared(manifest, str(error))
                if not unknown:
                    raise
                subject = " ".join(key_of(manifest))
                self.warnings += [
                    warning("UnknownField", f"{subject} has no field {path.lstrip('.')}, so it is left out")
                    for path in unknown
                ]

    def _replace(self, item: Object) -> Object:
        # Controllers write status all the time, and each write would make the version that was read stale.
        for attempts_left in reversed(range(5)):
            try:
                return self._api.call("PUT", self._path(item), item, **_DRY)
            except Refused as error:
                if error.status != HTTPStatus.CONFLICT or not attempts_left:
                    raise
                fresh = self._api.call("GET", self._path(item))
                item["metadata"]["resourceVersion"] = fresh["metadata"]["resourceVersion"]
        raise AssertionError("the last attempt returns or raises")

    def _path(self, item: Object) -> str:
        return self._api.served(item["kind"], item["apiVersion"]).key(self.namespace, name_of(item)).path
