"""Three shards bring up a fleet. Half-way, one's leader is killed. Then instances change shard."""

import itertools
import math
import signal
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

from awx_operator.demo.trial import AWX, reconcile_request, wait_for
from benchmarks.contender import LONGEST_WAIT, is_up_to_date
from benchmarks.installation import Installation
from kube_sandbox.process import OperatorProcess

_LABEL = "awx.ansible.com/shard"
_SHARDS = "abc"
_MOVES_FROM_EACH = 3


@dataclass
class ShardResults:
    size: int
    seconds: float
    ready_at_the_kill: int
    # From the kill to the standby's first run.
    failover_seconds: float
    moves: int
    runs: int
    # Pairs of runs of one resource, by the operators' logs.
    overlaps: int
    # Instances whose last run was not in the shard that their label names.
    strays: int


def measure_shards(site: Installation, size: int) -> ShardResults:
    homes = {f"awx-{number:04}": _SHARDS[number % len(_SHARDS)] for number in range(size)}
    with ExitStack() as stack:
        shard_of = {stack.enter_context(_start(site, shard)).wait_until_ready(): shard for shard in _SHARDS}
        victim, witness, _ = shard_of
        standby = stack.enter_context(_start(site, shard_of[victim]))
        standby.wait_for_log("Waiting for the Lease")
        shard_of[standby] = shard_of[victim]
        started = time.time()
        for name, shard in homes.items():
            site.create(name, {_LABEL: shard}, node_port=False)

        def has_begun_all() -> bool:
            return len(victim.find_logs("Run finished")) >= size // len(_SHARDS) * 1.5

        wait_for(victim, "the fleet was half up", has_begun_all, LONGEST_WAIT, interval=0.5)
        victim.send_signal(signal.SIGKILL)
        killed = time.time()
        ready = sum(map(is_up_to_date, site.cluster.list(*AWX, site.namespace)))
        failover = standby.wait_for_log("Run started", timeout=300)["ts"] - killed
        site.wait_until_up(witness, interval=1)
        seconds = time.time() - started
        for operator in shard_of.keys() - {victim}:
            site.contender.wait_until_idle(operator)
        leaders = {shard: operator for operator, shard in shard_of.items() if operator is not victim}
        moved = list(homes)[: _MOVES_FROM_EACH * len(_SHARDS)]
        for name in moved:
            old, homes[name] = homes[name], _SHARDS[_SHARDS.index(homes[name]) - 1]
            _move_during_a_run(site, name, leaders[old], homes[name], leaders[homes[name]])
        runs = _runs(shard_of, {victim: killed})
    overlaps = sum(b[0] < a[1] for own in runs.values() for a, b in itertools.pairwise(own))
    strays = sum(runs[name][-1][2] != shard for name, shard in homes.items())
    count = sum(map(len, runs.values()))
    return ShardResults(size, seconds, ready, failover, len(moved), count, overlaps, strays)


def _move_during_a_run(
    site: Installation, name: str, old: OperatorProcess, shard: str, new: OperatorProcess
) -> None:
    """The new shard is idle, so only the claim keeps it from starting at once."""
    old_mark, new_mark = len(old.logs), len(new.logs)
    site.cluster.patch(*site.address(name), reconcile_request())
    old.wait_for_log("Run started", old_mark, name=name)
    site.cluster.patch(*site.address(name), {"metadata": {"labels": {_LABEL: shard}}})
    old.wait_for_log("Run finished", old_mark, name=name)
    new.wait_for_log("Run finished", new_mark, name=name)


def _start(site: Installation, shard: str) -> OperatorProcess:
    return site.start(
        f"--watch-label-selector={_LABEL}={shard}",
        "--leader-elect",
        f"--leader-election-id=awx-operator-{shard}",
        f"--leader-election-namespace={site.namespace}",
        "--zap-time-encoding=epoch",
    )


def _runs(
    shard_of: dict[OperatorProcess, str], killed_at: dict[OperatorProcess, float]
) -> dict[str, list[tuple[float, float, str]]]:
    """Each resource's runs in order, as start, end and shard."""
    runs = defaultdict(list)
    for operator, shard in shard_of.items():
        ends = {line["job"]: line["ts"] for line in operator.find_logs("Run finished")}
        for line in operator.find_logs("Run started"):
            runs[line["name"]].append(
                (line["ts"], ends.get(line["job"], killed_at.get(operator, math.inf)), shard)
            )
    return {name: sorted(own) for name, own in runs.items()}
