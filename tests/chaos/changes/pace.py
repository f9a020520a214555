"""Follows the phase of the change, and makes it last until its faults have come."""

import threading

import urllib3

from awx_operator.core.objects import name_of
from awx_operator.instance.state import State
from chaos.changes.schema import NAMES
from kube_sandbox.errors import ApiError


class Pace:
    def __init__(self, tenant):
        self._tenant, self._closed = tenant, threading.Event()
        self.state = State()
        self.faults = []  # those that are still to come
        threading.Thread(target=self._follow, name="phase", daemon=True).start()

    def close(self):
        self._closed.set()

    @property
    def phase(self):
        return self.state.change.phase

    def exact_phase(self):
        """Asked of the API server, since a watch lags."""
        return State.load(self._tenant.get("ConfigMap", NAMES.state)).change.phase

    def next_in(self, phase):
        return next((fault for fault in list(self.faults) if fault.phase is phase), None)

    def drags(self, *phases):
        """Whether the change is in one of these, and what would end that phase must wait."""
        phase = self.phase
        return phase in phases and bool(self.next_in(phase))

    def _follow(self):
        client, path = self._tenant.client, f"/api/v1/namespaces/{self._tenant.namespace}/configmaps"
        while not self._closed.is_set():
            try:
                for event in client.watch(path, "0"):
                    if name_of(event["object"]) == NAMES.state:
                        self.state = State.load(event["object"])
            except (ApiError, urllib3.exceptions.HTTPError, OSError):
                self._closed.wait(0.2)
