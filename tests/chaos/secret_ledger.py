"""Watches every Secret, so that a value which changes and changes back within a round is seen too."""

import threading

import urllib3

from awx_operator.core.objects import name_of
from awx_operator.instance.survey import DEFAULT_SECRET_SUFFIXES
from awx_operator.manifests.names import Names
from chaos.violation import SECRET, Violation
from kube_sandbox.errors import ApiError

# Built from the others, or made anew by each operation. The first three are compared with `render`.
_DERIVED = ("-app-credentials", "-key-in-use", "-served-spec")
_DERIVED += ("-files", "-before-restore", "redhat-operators-pull-secret")


def generated_names(awx):
    """By field, the Secrets that a restore names in the spec, apart from the database's."""
    fields = ("secret_key_secret", "admin_password_secret", "broadcast_websocket_secret")
    return {field: f"{awx}-{DEFAULT_SECRET_SUFFIXES[field]}" for field in fields}


def _restorable(awx):
    return [Names(awx).receptor_ca, Names(awx).work_signing, *generated_names(awx).values()]


class SecretLedger:
    def __init__(self, site):
        self._site, self._lock, self._closed = site, threading.Lock(), threading.Event()
        self._settled = {}  # by name: the data that it first had, or that the last restore gave it
        self._restored, self._may_be_undone = {}, set()  # of this round
        self._history, self._released, self._found = {}, set(), []
        threading.Thread(target=self._follow, name="secrets", daemon=True).start()

    def close(self):
        self._closed.set()

    def allow_restore(self, awx, snapshot):
        """The instance gets the backup's values under its own names. Its database keeps its password."""
        saved = {item.name: item.data for item in snapshot.secrets.values()}
        with self._lock:
            for ours, theirs in zip(_restorable(awx), _restorable(snapshot.name), strict=True):
                self._restored[ours] = saved[theirs]

    def allow_undo(self, awx):
        self._may_be_undone |= set(_restorable(awx))

    def release(self, name):
        """The user deletes it. If a restore brings it back, it must be as it was."""
        self._released.add(name)

    def has_held(self, name, data):
        return data in self._history.get(name, [])

    def violations(self):
        return list(self._found)

    def close_round(self):
        live = {name_of(item): item for item in self._site.list("Secret")}
        for item in live.values():
            self._see(item)
        with self._lock:
            yield from self._found
            for name in sorted(self._settled.keys() - live.keys() - self._released):
                yield Violation(SECRET, f"Secret {name} is gone")
            for name, data in self._restored.items():
                if name in live and live[name]["data"] != data and name not in self._may_be_undone:
                    yield Violation(SECRET, f"Secret {name} is not the restored backup's")
                elif name in live:
                    self._settled[name] = live[name]["data"]
            self._restored, self._may_be_undone = {}, set()
            self._released -= live.keys()

    def _see(self, secret):
        name, data = name_of(secret), secret.get("data", {})
        if name.endswith(_DERIVED):
            return
        with self._lock:
            settled = self._settled.setdefault(name, data)
            if not self.has_held(name, data):
                self._history.setdefault(name, []).append(data)
            if data not in (settled, self._restored.get(name)):
                keys = sorted(key for key in data | settled if data.get(key) != settled.get(key))
                self._found.append(Violation(SECRET, f"Secret {name} has a new value under {keys}"))

    def _follow(self):
        client = self._site.client
        path = f"/api/v1/namespaces/{self._site.namespace}/secrets"
        while not self._closed.is_set():
            try:
                listing = client.request("GET", path)
                for item in listing["items"]:
                    self._see(item)
                for event in client.watch(path, listing["metadata"]["resourceVersion"]):
                    self._see(event["object"])
            except (ApiError, urllib3.exceptions.HTTPError, OSError):
                self._closed.wait(0.2)  # the API server is restarting, or etcd was compacted
