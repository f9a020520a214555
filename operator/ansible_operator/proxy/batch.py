"""The operator's side of the built-in actions. Each task makes one call, however many objects it has."""

import asyncio
import base64
import json
from http import HTTPStatus
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ansible_operator.base.findings import Condition, Finding
from ansible_operator.base.lookout import Lookout
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.discovery import Discovery
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.interests import View
from ansible_operator.kube.objects import JSON, Key, Kind, Obj
from ansible_operator.kube.pod_exec import output_of
from ansible_operator.kube.rights import Rights
from ansible_operator.kube.selectors import Selector, is_label
from ansible_operator.plugins.client import OperatorError
from ansible_operator.proxy.sessions import Session
from ansible_operator.proxy.writer import UNCHANGED, Change, Superseded, Writer

_LONGEST_TEXT = 2**20
_WATCHED_NAMESPACES = "*"
_NEXT_STEP = {
    "Forbidden": " Grant the operator that right.",
    None: "",
    "Rejected": " Change the field that asks for this, or the rule that refuses it.",
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Reference(_Strict):
    apiVersion: str
    kind: str
    namespace: str | None = None
    name: str | None = None
    labels: dict[str, str] | None = None
    without: dict[str, str] = {}

    @field_validator("labels", "without")
    @classmethod
    def _are_labels(cls, labels: dict[str, str] | None) -> dict[str, str] | None:
        for key, value in (labels or {}).items():
            if not is_label(key, value):
                raise ValueError(f"{key!r}: {value!r} is not a label")
        return labels

    @model_validator(mode="after")
    def _has_one_way(self) -> "Reference":
        if bool(self.name) == (self.labels is not None):
            raise ValueError("give either name or labels")
        if self.name and self.without:
            raise ValueError("without needs labels, which may be empty")
        if self.name and self.namespace == _WATCHED_NAMESPACES:
            raise ValueError("the namespace `*` needs labels")
        return self


class _Read(_Strict):
    objects: list[Reference]


class _Apply(_Strict):
    objects: list[Change]
    dry_run: bool = False
    # With it, a dry run also answers with each object that would be sent, as it would be stored.
    foresee: bool = False


class _Findings(_Strict):
    findings: list[Finding]
    at_most: float | None = Field(default=None, gt=0)


class _Exec(_Strict):
    pod: str
    container: str
    command: list[str]
    input: str = ""  # in base64


class _Look(_Strict):
    lookout: Lookout
    usual: str
    patience: float = Field(default=0, ge=0, le=30)


class _Status(_Strict):
    fields: Obj = {}
    conditions: list[Condition] = []

    @field_validator("fields")
    @classmethod
    def _leave_conditions(cls, fields: Obj) -> Obj:
        if "conditions" in fields:
            raise ValueError("conditions come from the run's outcome; see the wait action")
        return fields


class Batch:
    def __init__(self, client: KubeClient, discovery: Discovery, cache: Cache) -> None:
        self._client, self._discovery, self._cache = client, discovery, cache
        self._rights = Rights(client)
        self._operations = {
            "access": self._access,
            "apply": self._apply,
            "exec": self._exec,
            "groups": self._groups,
            "look": self._look,
            "read": self._read,
            "redact": self._redact,
            "resource": self._resource,
            "status": self._status,
            "text": self._text,
            "wait": self._wait,
        }

    async def handle(self, operation: str, request: web.BaseRequest, session: Session) -> web.Response:
        try:
            if operation not in self._operations:
                raise OperatorError(f"there is no operation {operation!r}")
            answer = await self._operations[operation](session, json.loads(await request.read()))
            body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            return web.Response(body=body, content_type=JSON)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            message, reason = "; ".join(problems).replace("Value error, ", ""), None
        except (ApiError, OperatorError) as error:
            message, reason = str(error), error.reason
        failure = {"message": session.redactor.text(message), "reason": reason}
        return web.json_response(failure, status=HTTPStatus.UNPROCESSABLE_ENTITY)

    async def _access(self, session: Session, request: Obj) -> Obj:
        if not (kind := await self._discovery.kind(str(request["apiVersion"]), str(request["kind"]))):
            return {"access": "absent"}
        return {"access": "granted" if await self._rights.cover(kind, session.key.namespace) else "forbidden"}

    async def _read(self, session: Session, request: Obj) -> bytes:
        references = _Read.model_validate(request).objects
        kinds = [await self._discovery.kind(reference.apiVersion, reference.kind) for reference in references]
        targets = [self._targets(session, kind, ref) for kind, ref in zip(kinds, references, strict=True)]
        await self._follow(session, [target for some in targets for target in some])
        found = [
            b",".join([item for target in some for item in await self._find(session, target, ref)])
            for some, ref in zip(targets, references, strict=True)
        ]
        return b'{"found":[' + b",".join(b"[" + items + b"]" for items in found) + b"]}"

    def _targets(self, session: Session, kind: Kind | None, reference: Reference) -> list[Key | View]:
        if kind is None:
            return []
        given = reference.namespace or session.key.namespace
        namespaces = self._cache.scopes(kind) if given == _WATCHED_NAMESPACES else [given]
        keys = (kind.key(namespace, reference.name or "") for namespace in namespaces)
        unwanted = [(name, "NotIn", frozenset([value])) for name, value in reference.without.items()]
        selector = Selector.of(reference.labels or {}, unwanted)
        return [key if key.name else View(kind, key.namespace, selector) for key in keys]

    async def _find(self, session: Session, target: Key | View, reference: Reference) -> list[bytes]:
        is_known = session.subscription.may_recall(target)
        try:
            if isinstance(target, View):
                members = self._cache.members(target) if is_known else await self._cache.list(target)
                session.subscription.saw_view(target, members)
            else:
                entry = self._cache.peek(target) if is_known else await self._cache.get(target)
                session.subscription.saw(target, entry, read=True)
                members = {target: entry} if entry else {}
        except ApiError as error:
            is_elsewhere = target.namespace not in ("", session.key.namespace)
            if reference.namespace == _WATCHED_NAMESPACES and is_elsewhere and error.reason == "Forbidden":
                return []  # A namespace without rights must not stop the resources of all others.
            raise _explained(
                f"read {target if isinstance(target, Key) else target.kind.plural}", error
            ) from None
        for member in members.values():
            session.handled(target.kind, member)
        return [member.raw for _, member in sorted(members.items())]

    async def _apply(self, session: Session, request: Obj) -> Obj:
        parsed = _Apply.model_validate(request)
        keys = [await self._key_for(session, change) for change in parsed.objects]
        await self._follow(session, [key for key in keys if key])
        writer = Writer(self._client, self._cache, session, parsed.dry_run)
        results, ends_run = [], False
        for key, change in zip(keys, parsed.objects, strict=True):
            try:
                action = await writer.make(key, change) if key else UNCHANGED
            except ApiError as error:
                raise _explained(f"{change.mode} {key}", error) from None
            except Superseded as news:
                # The changes that follow rest on the same decision.
                again = Finding(reason="Superseded", message=f"{news}; starting again", at_most=1)
                ends_run = (await self._wait(session, {"findings": [again]}))["ends_run"]
                break
            results.append(
                {"kind": change.object["kind"], "name": change.object["metadata"]["name"], "action": action}
            )
        changed = any(result["action"] != UNCHANGED for result in results)
        foreseen = {"foreseen": list(writer.foreseen.values())} if parsed.foresee else {}
        return {"objects": results, "changed": changed, "ends_run": ends_run, **foreseen}

    async def _key_for(self, session: Session, change: Change) -> Key | None:
        api_version, name, metadata = (
            change.object["apiVersion"],
            change.object["kind"],
            change.object["metadata"],
        )
        if not (kind := await self._discovery.kind(api_version, name)):
            if change.mode in ("delete", "patch"):
                return None
            message = (
                f"cannot {change.mode} {name} {metadata['name']}: the cluster has no {name} in {api_version}."
            )
            raise OperatorError(f"{message} Install its CRD.", "Rejected")
        key = kind.key(metadata.get("namespace", session.key.namespace), metadata["name"])
        if kind.namespaced and not key.namespace:
            raise OperatorError(f"{key} needs metadata.namespace, since {session.key} has none")
        return key

    async def _follow(self, session: Session, targets: list[Key] | list[Key | View]) -> None:
        """Hold the targets before their watches start, so that the first list brings them in."""
        starting = set()
        for target in targets:
            session.subscription.hold(target)
            informer = session.may_cache(target.kind) and self._cache.watch(target.kind, target.namespace)
            if informer and not informer.need_not_wait.is_set():
                starting.add(informer)
        if starting:
            await asyncio.gather(*(informer.need_not_wait.wait() for informer in starting))

    async def _exec(self, session: Session, request: Obj) -> Obj:
        asked = _Exec.model_validate(request)
        try:
            output = await output_of(
                self._client,
                session.key.namespace,
                asked.pod,
                asked.container,
                asked.command,
                base64.b64decode(asked.input),
            )
        except ApiError as error:
            raise _explained(f"exec in pod {asked.pod}", error) from None
        return {"output": base64.b64encode(output).decode()}

    async def _groups(self, _: Session, __: Obj) -> Obj:
        return {"groups": await self._discovery.groups()}

    async def _look(self, session: Session, request: Obj) -> Obj:
        asked = _Look.model_validate(request)
        return {"answer": await session.lookouts.ask(asked.lookout, asked.usual, asked.patience)}

    async def _redact(self, session: Session, request: Obj) -> Obj:
        return {"text": session.redactor.text(str(request["text"]))}

    async def _resource(self, session: Session, _: Obj) -> Obj:
        return session.resource

    async def _status(self, session: Session, request: Obj) -> Obj:
        asked = _Status.model_validate(request)
        session.status_fields.update(asked.fields)
        session.conditions.update({condition.type: condition for condition in asked.conditions})
        return {}

    async def _text(self, session: Session, request: Obj) -> Obj:
        path = str(request["path"])
        if not path.startswith("/"):
            raise OperatorError(f"path: {path!r} must begin with /")
        text = b""
        async with await self._client.send("GET", path) as response:
            while chunk := await self._client.read(response, _LONGEST_TEXT - len(text)):
                text += chunk
        if response.status != HTTPStatus.OK:
            raise ApiError.from_response(response.status, text)
        return {"text": text.decode(errors="replace")}

    async def _wait(self, session: Session, request: Obj) -> dict[str, Any]:
        asked = _Findings.model_validate(request)
        session.findings += asked.findings
        limits = [session.next_run_within, asked.at_most, *(finding.at_most for finding in asked.findings)]
        session.next_run_within = min(filter(None, limits), default=None)
        return {"ends_run": any(finding.severity != "warning" for finding in asked.findings)}


def _explained(attempt: str, error: ApiError) -> OperatorError:
    return OperatorError(
        f"cannot {attempt}: {str(error).rstrip('.')}.{_NEXT_STEP[error.reason]}", error.reason
    )
