"""The parts of the harness that need no cluster."""

import itertools
import os
import subprocess
import sys

import pytest

from awx_operator.instance.phases import Changing
from chaos import flatness, schedule
from chaos.changes import plan
from chaos.convergence import differences
from chaos.patience import Patience
from chaos.planted import LEAK, PLANTS
from chaos.violation import CONVERGENCE, Violation
from support.paths import ROOT


def steps_of(seed, rounds):
    return [step for steps in itertools.islice(schedule.rounds(seed), rounds) for step in steps]


@pytest.mark.parametrize("options", [[], ["--changes"]], ids=["rounds", "changes"])
def test_a_schedule_depends_on_its_seed_and_on_nothing_else(options):
    def printed(seed, hash_seed):
        env = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-m", "chaos", "--schedule", "--faults=200", f"--seed={seed}", *options]
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    assert printed(7, "1") == printed(7, "2")
    assert steps_of(7, 5) != steps_of(8, 5)


@pytest.mark.parametrize("seed", range(1, 11))
def test_a_hundred_faults_have_nearly_every_kind_and_always_a_restart(seed):
    kinds = {step.kind for step in steps_of(seed, 4) if isinstance(step, schedule.Fault)}
    assert schedule.RESTART in kinds and len(set(schedule.FAULTS) - kinds) <= 1


def test_a_roll_back_plans_every_kind_of_fault_for_every_phase_of_work_on_the_data():
    phases = set(Changing) - {Changing.NONE, Changing.APPLYING, Changing.HALTED}
    story = next(plan.stories(1, [plan.ROLL_BACK]))
    sure = {(fault.phase, fault.kind) for fault in story.faults if fault.moment != plan.IF_THERE}
    assert sure == set(itertools.product(phases, plan.KINDS))


def test_the_user_never_reuses_a_name_and_keeps_two_instances():
    made, instances = set(), set()
    for steps in itertools.islice(schedule.rounds(1), 100):
        for action in (step for step in steps if isinstance(step, schedule.Action)):
            assert (action.name in made) != (action.verb in ("create", "back-up", "restore"))
            made.add(action.name)
            if action.verb in ("create", "restore"):
                instances.add(action.details.get("into", action.name))
                made |= instances
            elif action.verb == "delete":
                instances.remove(action.name)
        assert len(instances) == 2


@pytest.mark.parametrize("plant", [*PLANTS.values(), LEAK], ids=[*PLANTS, "leak"])
def test_each_planted_bug_still_applies(plant):
    planted = plant.planted_in((ROOT / plant.file).read_text())
    if plant.file.endswith(".py"):
        compile(planted, plant.file, "exec")


@pytest.mark.parametrize(("words", "seconds"), [(["stuck"], 11), (["up", "down"], 51)])
def test_patience_ends_soon_with_what_stands_still_and_late_with_what_goes_round(words, seconds):
    now = 0
    patience = Patience(10, lambda: now)
    with pytest.raises(Violation):
        for now in range(100):
            patience.bear([Violation(CONVERGENCE, words[now % len(words)])])
    assert now == seconds


def test_only_the_servers_defaults_pass_for_what_render_gives():
    wanted = {"metadata": {"labels": {"a": "1"}}, "spec": {"ports": [{"port": 80}], "replicas": 0}}

    def paths(**live):
        return list(differences(wanted, wanted | live))

    assert paths(spec={"ports": [{"port": 80, "protocol": "TCP"}], "replicas": 0}, status={"up": 1}) == []
    assert paths(spec={"ports": [{"port": 81}], "replicas": 1}) == [".spec.ports[0].port", ".spec.replicas"]
    assert paths(spec={"ports": [{"port": 80}, {"port": 81}], "replicas": 0}) == [".spec.ports"]
    assert paths(metadata={"labels": {"b": "2"}, "annotations": {"c": "3"}}) == [
        ".metadata.labels.a",
        ".metadata.labels.b",
        ".metadata.annotations.c",
    ]


@pytest.mark.parametrize("allowance", flatness.ALLOWANCES.values())
def test_a_steady_leak_is_not_flat_and_a_warm_up_or_a_spike_is(allowance):
    assert not flatness.judge([100 + number for number in range(40)], allowance).is_flat
    assert flatness.judge([50] * 10 + [100] * 29 + [200], allowance).is_flat
