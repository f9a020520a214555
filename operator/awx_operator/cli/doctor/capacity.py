"""Is there room for the pods that are still to come? An estimate: affinity and spreading are left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from awx_operator.cli import output
from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.core.objects import Object, condition, name_of
from awx_operator.spec.values import amount

_RESOURCES = ("cpu", "memory")
Amounts = dict[str, Decimal]


@dataclass
class _Room:
    node: Object
    free: Amounts

    def take(self, wanted: Amounts) -> None:
        self.free = {key: self.free[key] - wanted[key] for key in _RESOURCES}


def check_capacity(subject: Subject) -> Iterator[Result]:
    rooms = _rooms(subject)
    if not rooms:
        yield Result("failed", "no node is ready and schedulable; see `kubectl get nodes`")
        return
    if not any("allocatable" in room.node["status"] for room in rooms):
        yield Result("skipped", "no node reports its size")
        return
    summary = (
        f"{_told(_total([room.free for room in rooms]))} are free on {output.counted(len(rooms), 'node')}"
    )
    pods = _coming_pods(subject)
    for name, pod in sorted(pods, key=lambda entry: -_requests(entry[1])["memory"]):
        wanted = _requests(pod)
        allowed = [room for room in rooms if _may_run(pod, room.node)]
        fitting = [room for room in allowed if all(room.free[key] >= wanted[key] for key in _RESOURCES)]
        if not allowed:
            yield Result(
                "failed", f"taints or its node selector keep {name} off every node; change its placement"
            )
            return
        if not fitting:
            most = max(allowed, key=lambda room: room.free["memory"]).free
            problem = (
                f"a pod of {name} asks for {_told(wanted)}, and the roomiest node has {_told(most)} left"
            )
            yield Result("failed", f"{problem}; add capacity, or lower its requests")
            return
        max(fitting, key=lambda room: room.free["memory"]).take(wanted)
    needed = f"; AWX asks for {_told(_total([_requests(pod) for _, pod in pods]))}" if pods else ""
    yield Result("ok", summary + needed)


def check_quota(subject: Subject) -> Iterator[Result]:
    pods = [pod for _, pod in _coming_pods(subject)]
    needed = _total(list(map(_requests, pods))) | {"pods": Decimal(len(pods))}
    for quota in subject.api.select("ResourceQuota"):
        if quota["spec"].keys() & {"scopes", "scopeSelector"}:
            continue
        used = quota.get("status", {}).get("used", {})
        short = [
            f"{key} ({used.get(key, 0)} of {limit} used)"
            for key, limit in quota["spec"].get("hard", {}).items()
            if (wanted := needed.get(key.removeprefix("requests.")))
            and amount(used.get(key, "0")) + wanted > amount(limit)
        ]
        if short:
            problem = f"{name_of(quota)} has too little {', '.join(short)}"
            yield Result("failed", f"{problem} for {len(pods)} pods with {_told(needed)}; raise it")
        else:
            yield Result("ok", f"{name_of(quota)} has room for the pods' requests")


def _coming_pods(subject: Subject) -> list[tuple[str, Object]]:
    return [
        (name_of(item), item["spec"]["template"]["spec"])
        for item in subject.still_to_make("Deployment", "StatefulSet")
        for _ in range(min(item["spec"].get("replicas", 1), 1000))
    ]


def _rooms(subject: Subject) -> list[_Room]:
    rooms = {
        name_of(node): _Room(node, _amounts(node["status"].get("allocatable", {})))
        for node in subject.api.select("Node")
        if condition(node, "Ready") and not node["spec"].get("unschedulable")
    }
    for pod in subject.api.select("Pod", namespace="", fields="status.phase!=Succeeded,status.phase!=Failed"):
        if room := rooms.get(pod["spec"].get("nodeName", "")):
            room.take(_requests(pod["spec"]))
    return list(rooms.values())


def _may_run(pod: Object, node: Object) -> bool:
    def is_tolerated(taint: Object) -> bool:
        return taint["effect"] == "PreferNoSchedule" or any(
            entry.get("key") in (None, "", taint["key"])
            and entry.get("effect") in (None, "", taint["effect"])
            and (entry.get("operator") == "Exists" or entry.get("value", "") == taint.get("value", ""))
            for entry in pod.get("tolerations", [])
        )

    selected = pod.get("nodeSelector", {}).items() <= node["metadata"].get("labels", {}).items()
    return selected and all(map(is_tolerated, node["spec"].get("taints", [])))


def _requests(pod: Object) -> Amounts:
    def of(container: Object) -> Amounts:
        resources = container.get("resources", {})
        return _amounts(resources.get("limits", {}) | resources.get("requests", {}))

    # Init containers run one at a time, before the others.
    stages = [_total(list(map(of, pod["containers"]))), *map(of, pod.get("initContainers", []))]
    return {key: max(stage[key] for stage in stages) for key in _RESOURCES}


def _amounts(quantities: Object) -> Amounts:
    return {key: amount(quantities.get(key, "0")) for key in _RESOURCES}


def _total(amounts: list[Amounts]) -> Amounts:
    return {key: sum((item[key] for item in amounts), Decimal(0)) for key in _RESOURCES}


def _told(amounts: Amounts) -> str:
    return f"{float(amounts['cpu']):g} CPU and {amounts['memory'] / 2**30:.1f} GiB"
