"""The support archive: resources, their objects, Events and logs, all masked."""

import io
import json
import os
import tarfile
import time
from collections.abc import Iterator

from awx_operator.cli.doctor.check import Subject
from awx_operator.cli.exits import CommandError
from awx_operator.cli.live.api import Refused
from awx_operator.cli.live.instances import learn_secrets
from awx_operator.cli.masking import Masker
from awx_operator.cli.output import as_yaml
from awx_operator.core.objects import Object, name_of
from awx_operator.diagnosis.evidence import container_statuses
from awx_operator.manifests.instance import LABEL
from awx_operator.spec.crd import KINDS

_ROOT = "awx-support"
_LOG_LINES = 2000
_KINDS = ("Deployment", "StatefulSet", "Job", "CronJob", "Pod", "Service", "Ingress", "Route", "ConfigMap")


class Bundle:
    def __init__(self, subject: Subject, masker: Masker) -> None:
        self.omissions: list[str] = []
        self._subject, self._api, self._masker = subject, subject.api, masker

    def write(self, path: str, checks: Object) -> int:
        """The number of files in it."""
        files = {"doctor.json": json.dumps(checks, indent=2), **dict(self._files())}
        files["omitted.txt"] = "".join(f"{line}\n" for line in self.omissions)
        try:
            # Even masked, it tells more than other users of the machine need to know.
            with (
                open(path, "xb", opener=lambda name, mode: os.open(name, mode, 0o600)) as file,
                tarfile.open(fileobj=file, mode="w:gz") as archive,
            ):
                for name, text in files.items():
                    content = text.encode(errors="replace")
                    entry = tarfile.TarInfo(f"{_ROOT}/{name}")
                    entry.size, entry.mtime = len(content), int(time.time())
                    archive.addfile(entry, io.BytesIO(content))
        except OSError as error:
            raise CommandError(f"cannot write {path}: {error.strerror}") from None
        return len(files)

    def _files(self) -> Iterator[tuple[str, str]]:
        resources = [item for kind in KINDS for item in self._select(kind.name)]
        members = [item for kind in _KINDS for item in self._select(kind) if _is_member(item, resources)]
        objects = [*resources, *members, *self._select("PersistentVolumeClaim"), *self._operators()]
        self._masker.learn(objects)
        namespaces = {self._api.namespace, *(item["metadata"]["namespace"] for item in objects)}
        learned = [learn_secrets(self._api, self._masker, namespace) for namespace in namespaces]
        may_quote = all(learned)
        for item in [*objects, *self._select("StorageClass"), *self._select("ResourceQuota")]:
            folder = item["metadata"].get("namespace", "cluster")
            yield f"{folder}/{item['kind']}/{name_of(item)}.yaml", self._described(item, may_quote)
        yield "cluster/nodes.yaml", as_yaml(list(map(_node_facts, self._select("Node"))))
        yield "secrets.yaml", as_yaml(list(map(_secret_facts, self._select("Secret"))))
        if may_quote:
            yield "events.txt", self._masker.text("".join(self._events(objects, namespaces)))
            for pod in (item for item in objects if item["kind"] == "Pod"):
                yield from self._logs(pod)
        else:
            self.omissions.append(
                "logs, Events and pods' status: without reading Secrets, they cannot be masked"
            )

    def _select(self, kind: str, namespace: str | None = None) -> list[Object]:
        try:
            return self._api.select(kind, namespace=namespace)
        except Refused as error:
            self.omissions.append(f"{kind}: {error}")
            return []

    def _operators(self) -> list[Object]:
        try:
            managers = self._subject.operators.all
            return [item for manager in managers for item in (manager.deployment, *manager.pods())]
        except Refused as error:
            self.omissions.append(f"the operator: {error}")
            return []

    def _described(self, item: Object, may_quote: bool) -> str:
        masked = self._masker.object({key: value for key, value in item.items() if key != "status"})
        masked["metadata"].pop("managedFields", None)
        # A status quotes containers and errors, so it is masked as free text.
        if "status" in item and (may_quote or item["kind"] != "Pod"):
            masked["status"] = self._masker.texts(item["status"])
        return as_yaml(masked)

    def _events(self, objects: list[Object], namespaces: set[str]) -> Iterator[str]:
        names = tuple(map(name_of, objects))
        events = [event for namespace in namespaces for event in self._select("Event", namespace)]
        for event in sorted(events, key=_when):
            about = event["involvedObject"]
            if about.get("name", "").startswith(names):
                facts = (
                    _when(event),
                    event.get("type"),
                    f"{about.get('kind')}/{about['name']}",
                    event.get("reason"),
                )
                yield f"{' '.join(map(str, facts))}: {event.get('message', '')}\n"

    def _logs(self, pod: Object) -> Iterator[tuple[str, str]]:
        for container in container_statuses(pod):
            for previous in (False, True) if container.get("restartCount") else (False,):
                name = f"logs/{name_of(pod)}/{container['name']}{'.previous' if previous else ''}.log"
                try:
                    text = self._api.log(pod, container["name"], _LOG_LINES, previous=previous)
                except Refused as error:
                    self.omissions.append(f"{name}: {error}")
                else:
                    yield name, self._masker.text(text)


def _is_member(item: Object, resources: list[Object]) -> bool:
    """Not the pods of automation jobs, whose output is the user's own business."""
    metadata, labels = item["metadata"], item["metadata"].get("labels", {})
    uids, names = {entry["metadata"]["uid"] for entry in resources}, set(map(name_of, resources))
    return any(owner["uid"] in uids for owner in metadata.get("ownerReferences", [])) or (
        labels.get(f"{LABEL}part-of") in names and labels.get(f"{LABEL}managed-by", "").endswith("-operator")
    )


def _when(event: Object) -> str:
    return str(event.get("lastTimestamp") or event.get("eventTime") or event["metadata"]["creationTimestamp"])


def _node_facts(node: Object) -> Object:
    status = node.get("status", {})
    return {
        "name": name_of(node),
        "labels": node["metadata"].get("labels", {}),
        "taints": node["spec"].get("taints", []),
        "allocatable": status.get("allocatable", {}),
        "conditions": {entry["type"]: entry["status"] for entry in status.get("conditions", [])},
    }


def _secret_facts(secret: Object) -> Object:
    return {"name": name_of(secret), "type": secret.get("type"), "keys": sorted(secret.get("data") or {})}
