"""A simulated node. It runs no containers: it only writes what a node would report.

Left alone, it binds claims, schedules pods and marks them ready, completes the pods of Jobs, finishes
deletions and admits Routes. A test stages anything else with the `hold_*` and `fail_*` methods,
or attaches a `Runtime` that does some pods' work.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol, Self

import urllib3

from ansible_operator.base.durations import timestamp
from kube_sandbox.client import Client, Object
from kube_sandbox.errors import ApiError
from kube_sandbox.pod_status import Exited, Fate, Running, Unschedulable, Waiting, natural_fate, status_of
from kube_sandbox.ports import LOOPBACK

NAME = "simulated-node"
CLAIM = "PersistentVolumeClaim"
ROUTES = "/apis/route.openshift.io/v1/routes"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
NO_ROOM = "0/1 nodes are available: 1 Insufficient cpu."
NO_VOLUME = "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."

log = logging.getLogger(__name__)


class Runtime(Protocol):
    def fate(self, pod: Object) -> Fate | None:
        """How a scheduled pod is doing; None leaves it to the node."""

    def stop(self, pod: Object) -> bool:
        """Whether a deleted pod has ended. If not, it stays terminating until the node looks again."""


@dataclass(eq=False)
class Hold:
    """A staged fault. It lasts until `release()`, or to the end of a `with` block."""

    kind: str
    namespace: str
    pattern: str
    fate: Fate
    _release: Callable[["Hold"], None]

    def release(self) -> None:
        self._release(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class SimulatedNode:
    """`pattern` is a glob on the object's name. Of several holds that match, the newest wins."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._holds: list[Hold] = []
        self._written: dict[str, Fate] = {}  # by uid, so that the node's own writes cause no more
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._follows_routes = False
        self._runtime: Runtime | None = None

    def hold_unscheduled(self, namespace: str, pattern: str = "*", message: str = NO_ROOM) -> Hold:
        """New pods stay Pending with the scheduler's `message`."""
        return self._hold("Pod", namespace, pattern, Unschedulable(message))

    def hold_waiting(
        self,
        namespace: str,
        pattern: str = "*",
        message: str = "Back-off pulling image",
        *,
        reason: str = "ImagePullBackOff",
        container: str | None = None,
    ) -> Hold:
        """A container (by default the first) does not start."""
        return self._hold("Pod", namespace, pattern, Waiting(reason, message, container))

    def hold_running(self, namespace: str, pattern: str = "*", *, ready: bool = False) -> Hold:
        """Pods run without becoming ready, and those of Jobs do not finish."""
        return self._hold("Pod", namespace, pattern, Running(ready))

    def fail_pods(
        self,
        namespace: str,
        pattern: str = "*",
        message: str = "",
        *,
        exit_code: int = 1,
        reason: str = "Error",
        container: str | None = None,
    ) -> Hold:
        """A container exits with a termination message: the pod fails, or crash-loops if it restarts."""
        return self._hold("Pod", namespace, pattern, Exited(exit_code, reason, message, container))

    def hold_claims(self, namespace: str, pattern: str = "*", message: str = "no volume is free") -> Hold:
        """New claims stay Pending, with `message` in a Warning Event, and so do the pods that use them."""
        return self._hold(CLAIM, namespace, pattern, Unschedulable(message))

    def attach(self, runtime: Runtime | None, port: int) -> None:
        """The API server then asks for exec and logs at this loopback port, as it would a kubelet."""
        self._runtime = runtime
        status = {
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        }
        self._client.patch("v1", "Node", NAME, None, {"status": status}, subresource="status")

    def look_again(self, namespace: str, name: str) -> None:
        """For a runtime, when a pod's fate has changed."""
        # After an outage the node lists every pod anyway.
        with self._lock, suppress(ApiError):
            if pod := self._client.get("v1", "Pod", name, namespace):
                self._settle(self._settle_pod, pod)

    def start(self) -> None:
        ready = {"type": "Ready", "status": "True", "message": "Simulated: no container is run"}
        # No address is reported, so the API server never dials out for logs or exec.
        self._client.create(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": NAME},
                "status": {"conditions": [ready]},
            }
        )
        self._follow("/api/v1/pods", self._settle_pod)
        self._follow("/api/v1/persistentvolumeclaims", self._settle_claim)
        self._follow(CRDS, self._notice_crd)

    def stop(self) -> None:
        """The threads end when the API server closes their watches."""
        self._stopped.set()

    def _hold(self, kind: str, namespace: str, pattern: str, fate: Fate) -> Hold:
        hold = Hold(kind, namespace, pattern, fate, self._release)
        with self._lock:
            self._holds.append(hold)
            self._settle_all("Pod", namespace)
        return hold

    def _release(self, hold: Hold) -> None:
        with self._lock:
            if hold in self._holds:
                self._holds.remove(hold)
                self._settle_all(hold.kind, hold.namespace)

    def _staged(self, kind: str, metadata: Object) -> Fate | None:
        for hold in reversed(self._holds):
            in_scope = (hold.kind, hold.namespace) == (kind, metadata["namespace"])
            if in_scope and fnmatchcase(metadata["name"], hold.pattern):
                return hold.fate
        return None

    def _follow(self, path: str, settle: Callable[[Object], None]) -> None:
        def list_and_watch() -> None:
            listing = self._client.request("GET", path)
            for obj in listing["items"]:
                self._settle(settle, obj)
            for event in self._client.watch(path, listing["metadata"]["resourceVersion"]):
                if event["type"] == "DELETED":
                    self._written.pop(event["object"]["metadata"]["uid"], None)
                else:
                    self._settle(settle, event["object"])

        def keep_following() -> None:
            while not self._stopped.is_set():
                try:
                    list_and_watch()
                except (ApiError, urllib3.exceptions.HTTPError, OSError):
                    self._stopped.wait(0.5)  # the API server is restarting

        threading.Thread(target=keep_following, name=f"{NAME} {path}", daemon=True).start()

    def _settle(self, settle: Callable[[Object], None], obj: Object) -> None:
        with self._lock:
            try:
                settle(obj)
            except ApiError as error:
                if error.is_transient:
                    raise
                # After a 404 or a 409, the event that made `obj` stale is on its way.
                if error.status not in (404, 409):
                    log.warning("The simulated node was refused: %s", error)

    def _settle_all(self, kind: str, namespace: str) -> None:
        for obj in self._client.list("v1", kind, namespace):
            self._settle(self._settle_pod if kind == "Pod" else self._settle_claim, obj)

    def _settle_pod(self, pod: Object) -> None:
        metadata = pod["metadata"]
        address = ("v1", "Pod", metadata["name"], metadata["namespace"])
        ended = pod["status"]["phase"] in ("Succeeded", "Failed")
        if "deletionTimestamp" in metadata:
            if self._runtime and not self._runtime.stop(pod):
                return
            if not ended:  # the Job controller keeps its finalizer on a pod until then
                self._write_status("Pod", pod, status_of(pod, Exited()) | {"phase": "Failed"})
            if metadata.get("deletionGracePeriodSeconds"):
                self._client.delete(*address, gracePeriodSeconds=0, preconditions={"uid": metadata["uid"]})
            return
        if ended:
            return
        fate = self._staged("Pod", metadata) or self._real_fate(pod) or natural_fate(pod)
        if pod["spec"].get("nodeName"):
            if isinstance(fate, Unschedulable):
                fate = natural_fate(pod)
        elif not self._claims_are_bound(pod):
            fate = Unschedulable(NO_VOLUME)
        elif not isinstance(fate, Unschedulable):
            binding = {"metadata": {"name": metadata["name"]}, "target": {"kind": "Node", "name": NAME}}
            self._client.request("POST", f"{self._client.path(*address)}/binding", binding)
            return
        if self._written.get(metadata["uid"]) != fate:
            self._write_status("Pod", pod, status_of(pod, fate))
            self._written[metadata["uid"]] = fate

    def _real_fate(self, pod: Object) -> Fate | None:
        return self._runtime.fate(pod) if self._runtime and pod["spec"].get("nodeName") else None

    def _claims_are_bound(self, pod: Object) -> bool:
        for volume in pod["spec"].get("volumes", []):
            if source := volume.get("persistentVolumeClaim"):
                claim = self._client.get("v1", CLAIM, source["claimName"], pod["metadata"]["namespace"])
                if claim is None or claim["status"]["phase"] != "Bound":
                    return False
        return True

    def _settle_claim(self, claim: Object) -> None:
        metadata, spec, status = claim["metadata"], claim["spec"], claim["status"]
        fate = self._staged(CLAIM, metadata)
        if isinstance(fate, Unschedulable) and status["phase"] != "Bound":
            if self._written.get(metadata["uid"]) != fate:
                self._client.create(_provisioning_failed(metadata, fate.message))
                self._written[metadata["uid"]] = fate
            return
        bound = {
            "phase": "Bound",
            "accessModes": spec["accessModes"],
            "capacity": spec["resources"]["requests"],
        }
        if not spec.get("volumeName"):
            volume = {"spec": {"volumeName": f"simulated-{metadata['uid']}"}}
            self._client.patch("v1", CLAIM, metadata["name"], metadata["namespace"], volume)
        elif status | bound != status:
            self._write_status(CLAIM, claim, bound)
            self._settle_all("Pod", metadata["namespace"])

    def _notice_crd(self, crd: Object) -> None:
        if crd["metadata"]["name"] == "routes.route.openshift.io" and not self._follows_routes:
            self._follows_routes = True
            self._follow(ROUTES, self._admit_route)

    def _admit_route(self, route: Object) -> None:
        name, namespace = route["metadata"]["name"], route["metadata"]["namespace"]
        host = route.get("spec", {}).get("host") or f"{name}.apps.example.com"
        if [entry.get("host") for entry in route.get("status", {}).get("ingress") or []] == [host]:
            return
        admitted = {"type": "Admitted", "status": "True", "lastTransitionTime": timestamp()}
        patch = {"status": {"ingress": [{"host": host, "routerName": NAME, "conditions": [admitted]}]}}
        address = (route["apiVersion"], "Route", name, namespace)
        try:
            self._client.patch(*address, patch, subresource="status")
        except ApiError as error:
            if error.status != 404:
                raise
            self._client.patch(*address, patch)  # a CRD without the status subresource

    def _write_status(self, kind: str, obj: Object, status: Object) -> None:
        metadata = obj["metadata"]
        # With the version, a stale event cannot overwrite what is newer.
        patch = {"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status}
        self._client.patch("v1", kind, metadata["name"], metadata["namespace"], patch, subresource="status")


def _provisioning_failed(claim: Object, message: str) -> Object:
    identity = {key: claim[key] for key in ("name", "namespace", "uid")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{claim['name']}-", "namespace": claim["namespace"]},
        "involvedObject": {"apiVersion": "v1", "kind": CLAIM, **identity},
        "type": "Warning",
        "reason": "ProvisioningFailed",
        "message": message,
        "source": {"component": NAME},
        "lastTimestamp": timestamp(),
    }
