"""Injects the faults of a schedule. One that finds no victim is not counted."""

import signal
import time
from contextlib import suppress

import psutil

from awx_operator.core.objects import is_finished, is_terminating, name_of
from awx_operator.demo.trial import reconcile_request
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from chaos import process_tree
from chaos.violation import CRASH, Violation
from kube_sandbox.errors import ApiError

_SECONDS_FOR_A_VICTIM, _SECONDS_FOR_A_LEADER = 12, 60
_NOT_THE_LEASE = "^(?!.*/leases)"
# If a run falls silent before it has had a worker, the operator replaces the warm parent.
_ABOVE_WORKER = {"keeper": 2, "playbook": 1}


def _is_state(item):
    return name_of(item).endswith("-operator-state")


def _is_derived(item):
    return name_of(item).endswith(("-app-credentials", "-key-in-use", "-served-spec", "-files"))


_CHILDREN = {
    "deployment": ("Deployment", bool),
    "statefulset": ("StatefulSet", bool),
    "service": ("Service", bool),
    "configmap": ("ConfigMap", lambda item: not _is_state(item)),
    "state": ("ConfigMap", _is_state),
    "derived-secret": ("Secret", _is_derived),
    "job": ("Job", bool),
    "pod": ("Pod", bool),
}


class Injector:
    def __init__(self, site, *, spare_warm_parent):
        self._spare_warm_parent = spare_warm_parent
        self._site, self._operator, self._relay = site, site.operator, site.relay
        # The uids of the backups and restores of which a pod was deleted.
        self.disturbed = set()

    def inject(self, fault):
        """What it hit, or None."""
        verb, _, subject = fault.kind.partition("-")
        if verb == "delete":
            return self._delete(fault, *_CHILDREN[subject])
        if not self._site.wait_until(lambda: self._operator.leads, _SECONDS_FOR_A_LEADER):
            raise Violation(CRASH, f"no operator has taken the Lease in {_SECONDS_FOR_A_LEADER} s")
        if verb in ("kill", "freeze") and not subject.startswith("operator"):
            return self._hit(fault, subject, kill=verb == "kill")
        if verb == "answer":
            return self._answer(fault, int(subject))
        return getattr(self, f"_{fault.kind.replace('-', '_')}")(fault)

    def _hit(self, fault, role, *, kill):
        def catch():
            found = [
                process
                for its_role, process in process_tree.by_role(self._operator.process)
                if its_role == role and not process_tree.is_stopped(process)
            ]
            if self._spare_warm_parent and not kill and role in _ABOVE_WORKER:
                found = [item for item in found if process_tree.depth_below(item) >= _ABOVE_WORKER[role]]
            # Stopped first, which proves that it had not already ended.
            return found and process_tree.freeze(victim := found[fault.pick % len(found)]) and victim

        if role == "module":
            self._annotate_all("on")
        victim = self._provoking(fault, catch)
        if victim and kill:
            process_tree.kill(victim)
        elif victim:  # for good: the operator must get rid of it
            self._operator.frozen = [*filter(process_tree.is_alive, self._operator.frozen), victim]
        if role == "module":
            self._annotate_all(None)
        if role == "warm-parent":  # only a run can find it stopped
            self._provoke(fault.pick)
        return victim and f"pid {victim.pid}"

    def _provoking(self, fault, check):
        """Runs are asked for only if none that is under way gives `check` what it needs."""
        deadline, turn = time.monotonic() + _SECONDS_FOR_A_VICTIM, fault.pick
        found = self._operator.runs and self._site.wait_until(check, 0.3)
        while not found and time.monotonic() < deadline:
            self._provoke(turn := turn + 1)
            found = self._site.wait_until(check, 0.6)
        return found

    def _provoke(self, pick):
        if instances := self._site.list("AWX"):
            self._patch_awx(instances[pick % len(instances)], reconcile_request())

    def _annotate_all(self, value):
        for awx in self._site.list("AWX"):
            self._patch_awx(awx, {"metadata": {"annotations": {"chaos/module": value}}})

    def _patch_awx(self, awx, patch):
        try:
            self._site.patch("AWX", name_of(awx), patch)
        except ApiError as error:
            if error.status != 404:
                raise

    def _kill_operator(self, fault):
        return self._end_operator(fault, signal.SIGKILL, -signal.SIGKILL)

    def _terminate_operator(self, fault):
        return self._end_operator(fault, signal.SIGTERM, 0)

    def _end_operator(self, fault, number, code):
        operator = self._operator
        self._provoking(fault, lambda: operator.runs)
        process = operator.process
        operator.expect_exit(code)
        process.send_signal(number)
        if not self._site.wait_until(lambda: operator.process is not process, 15):
            raise Violation(CRASH, f"it did not end within 15 s of {number.name}")
        return f"pid {process.pid}" if process.returncode == code else None

    def _freeze_operator(self, fault, seconds=None):
        operator, seconds = self._operator, seconds or fault.seconds
        self._provoking(fault, lambda: operator.runs)
        with suppress(psutil.NoSuchProcess):
            if process_tree.freeze(victim := psutil.Process(operator.process.pid)):
                operator.may_lose_lease(seconds)
                self._site.sleep(seconds)
                process_tree.thaw(victim)
                return f"pid {victim.pid}"
        return None

    def _freeze_operator_past_lease(self, fault):
        return self._past_lease(lambda seconds: self._freeze_operator(fault, seconds))

    def _silence_past_lease(self, fault):
        self._provoking(fault, lambda: self._operator.runs)
        return self._past_lease(lambda seconds: self._disturb(self._relay.black_hole, seconds))

    def _past_lease(self, hinder):
        operator, before = self._operator, self._operator.lost_leases
        hit = hinder(operator.lease_seconds)
        if hit and not self._site.wait_until(lambda: operator.lost_leases > before or not operator.leads, 15):
            raise Violation(CRASH, "it went on past its Lease")
        return hit

    def _restart_api_server(self, fault):
        self._provoking(fault, lambda: self._operator.runs)
        self._site.sandbox.restart_api_server()
        self._operator.may_lose_lease()
        return "kube-apiserver"

    def _compact_etcd(self, _):
        self._site.sandbox.compact()
        return "etcd"

    def _cut_connections(self, _):
        return self._disturb(self._relay.drop_connections)

    def _strand_connections(self, _):
        return self._disturb(self._relay.strand_connections)

    def _strand_watches(self, _):
        return self._disturb(lambda: self._relay.strand_connections(watches_only=True), watches_only=True)

    def _refuse_connections(self, fault):
        return self._disturb(self._relay.refuse_connections, fault.seconds)

    def _black_hole(self, fault):
        return self._disturb(self._relay.black_hole, fault.seconds)

    def _disturb(self, how, seconds=0, *, watches_only=False):
        def connections():
            return not self._site.is_cut_off and self._relay.open_connections(watches_only=watches_only)

        if not (count := self._site.wait_until(connections, _SECONDS_FOR_A_VICTIM)):
            return None
        how()
        if not watches_only:
            self._operator.may_lose_lease(seconds)
        if seconds:
            self._site.heal_after(seconds)
        return f"{count} connections"

    def _answer(self, fault, status):
        def refused():
            return next((item for item in requests if item.staged_status == status), None)

        self._site.wait_until(lambda: not self._site.is_cut_off, _SECONDS_FOR_A_VICTIM)
        requests = self._relay.requests
        requests.clear()
        # A run that changes nothing asks for little, so that a write is waited for only briefly.
        self._relay.fail(status, method="PATCH", path=_NOT_THE_LEASE, times=1 + fault.pick % 3)
        if not (request := self._site.wait_until(refused, 0.5)):
            self._relay.heal()
            self._relay.fail(status, path=_NOT_THE_LEASE, times=1 + fault.pick % 3)
            request = self._provoking(fault, refused)
        return request and f"{request.method} {request.path.partition('?')[0].rpartition('/')[2]}"

    def _delete(self, fault, kind, chosen):
        def children():
            return [
                item
                for item in self._site.list(kind)
                if item["metadata"].get("ownerReferences") and not is_terminating(item) and chosen(item)
            ]

        if not (found := self._site.wait_until(children, 2, interval=0.2)):
            return None
        found = list(filter(_is_at_work, found)) or found
        victim = found[fault.pick % len(found)]
        if kind == "Pod":
            self.disturbed.add(victim["metadata"]["labels"].get(OPERATION_LABEL))
        return self._site.delete(kind, name_of(victim)) and f"{kind} {name_of(victim)}"


def _is_at_work(item):
    """What a Job under way consists of is there so briefly that it goes before other victims."""
    if item["kind"] == "Secret":
        return name_of(item).endswith("-files")
    if item["kind"] == "Pod":
        return "job-name" in item["metadata"]["labels"] and item["status"]["phase"] in ("Pending", "Running")
    return item["kind"] == "Job" and not is_finished(item)
