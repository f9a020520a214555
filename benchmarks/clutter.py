"""One instance in a namespace that is full of other people's Secrets and pods."""

import random
from base64 import b64encode
from dataclasses import dataclass

from benchmarks.installation import Installation
from benchmarks.meter import Cost, Meter
from kube_sandbox.client import Object

# One Secret in a hundred is as large as a Helm release, and those lie side by side, as releases do.
_LARGE_SHARE, _LARGE_BYTES, _USUAL_BYTES = 0.01, 300_000, 2_000
_NAME = "awx"


@dataclass
class Footprint:
    """`cost` is from the operator's start until it is idle."""

    cost: Cost
    idle_megabytes: float


@dataclass
class ClutterResults:
    count: int
    without: Footprint
    within: Footprint


def measure_clutter(site: Installation, count: int) -> ClutterResults:
    with site.start() as operator:
        site.create(_NAME)
        site.settle(operator)
    without, chance = _footprint(site), random.Random(0)
    site.sandbox.node.hold_unscheduled(site.namespace, "unrelated-*")
    for number in range(count // 2):
        size = _LARGE_BYTES if number < count // 2 * _LARGE_SHARE else _USUAL_BYTES
        data = {"value": b64encode(chance.randbytes(size)).decode()}
        container = {"name": "main", "image": "example", "env": [{"name": f"N{n}"} for n in range(20)]}
        site.cluster.create(_unrelated("Secret", number) | {"data": data}, site.namespace)
        site.cluster.create(_unrelated("Pod", number) | {"spec": {"containers": [container]}}, site.namespace)
    return ClutterResults(count, without, _footprint(site))


def _unrelated(kind: str, number: int) -> Object:
    metadata = {"name": f"unrelated-{number:05}", "labels": {"app.kubernetes.io/name": f"app-{number}"}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata}


def _footprint(site: Installation) -> Footprint:
    def work() -> None:
        site.settle(operator)
        # A rollout, so that pods are watched too.
        is_served = site.edit(_NAME)
        while not is_served():
            site.settle(operator)
        site.settle(operator)

    with site.start() as operator:
        cost = Meter(site.sandbox, True).measure(operator, work)
        return Footprint(cost, operator.pss() / 1e6)
