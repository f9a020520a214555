"""The registry of steps, the roles that name them, and the tables of phases."""

import pytest
import yaml

from awx_operator.core.changes import create
from awx_operator.core.findings import Stalled, warning
from awx_operator.core.objects import manifest
from awx_operator.instance.lock import Lock
from awx_operator.instance.phases import (
    CHANGE,
    POSTGRES_UPGRADE,
    RESTORE,
    Changing,
    RestoreEvent,
    Restoring,
    UpgradeEvent,
    Upgrading,
)
from awx_operator.instance.state import State
from awx_operator.plugins.plans import PLANS
from awx_operator.workflow.steps import Plan, StepResult, Walk, step
from support.awx_offline import instance
from support.awx_world import Run, World
from support.paths import ROOT
from support.roles import steps_in


def test_the_roles_take_every_step_and_no_other():
    taken = {pair for file in ROOT.glob("roles/*/tasks/*.yml") for pair in steps_in(file)}
    assert taken == {(plan, name) for plan, kind in PLANS.items() for name in kind.steps}


@pytest.mark.parametrize("role", ["installer", "mesh_ingress"])
def test_render_and_diff_take_them_in_the_roles_order(role):
    in_role = [name for _, name in steps_in(ROOT / "roles" / role / "tasks/main.yml")]
    assert list(dict.fromkeys(in_role)) == list(PLANS[role].steps)


@pytest.mark.parametrize("role", sorted(path.name for path in (ROOT / "roles").iterdir()))
def test_a_roles_arguments_are_described_and_have_defaults(role):
    defaults, specs = (
        yaml.safe_load((ROOT / "roles" / role / file).read_text())
        for file in ("defaults/main.yml", "meta/argument_specs.yml")
    )
    options = specs["argument_specs"]["main"].get("options", {})
    assert defaults and all(name in defaults or option["required"] for name, option in options.items())


class Sample(Plan):
    @step()
    def write(self):
        return StepResult([create(manifest("ConfigMap", "a"))], {"said": "so"}, [warning("Noted", "A note")])

    @step()
    def fail(self):
        raise Stalled("Broken", "It cannot be planned")

    @step()
    def later(self):
        return StepResult([create(manifest("ConfigMap", "b"))])


def test_all_of_a_result_is_carried_out_and_an_error_ends_the_run():
    world = World()
    run = Run(world, world.add(manifest("AWX", "demo")))
    Walk(lambda: Sample({}, world, None), run).through(Sample.steps)
    assert [finding.reason for finding in run.findings] == ["Noted", "Broken"]
    assert run.status == {"said": "so"} and [name for _, name in world.objects] == ["demo", "a"]


def reachable(machine, start):
    seen, todo = set(), [start]
    while todo:
        seen.add(phase := todo.pop())
        todo += set(machine.transitions[phase].values()) - seen
    return seen


@pytest.mark.parametrize(
    ("machine", "start", "end"),
    [
        (RESTORE, Restoring.STOPPING, Restoring.ENDED),
        (POSTGRES_UPGRADE, Upgrading.NONE, Upgrading.DONE),
        (CHANGE, Changing.NONE, Changing.NONE),
    ],
)
def test_every_phase_is_reached_and_leads_to_the_end(machine, start, end):
    assert reachable(machine, start) == set(type(start))
    assert all(end in reachable(machine, phase) for phase in type(start))


@pytest.mark.parametrize("event", RestoreEvent)
@pytest.mark.parametrize("phase", [phase for phase in Restoring if phase])
def test_a_restore_keeps_the_lock_until_it_is_settled_and_never_undoes_a_switch(phase, event):
    world = World()
    run = Run(world, world.add(manifest("AWXRestore", "back")))
    run.apply([Lock("demo", "AWXRestore", "back", "uid", phase).take()])
    run.apply([world.lock.on(event)])
    is_settled = event is RestoreEvent.SETTLED and phase in (Restoring.SWITCHED, Restoring.UNDOING)
    assert (world.lock is None) is is_settled
    if world.lock and (phase is Restoring.SWITCHED or event is RestoreEvent.COMMITTED):
        assert world.lock.phase is Restoring.SWITCHED
    elif world.lock and (phase is Restoring.UNDOING or event is RestoreEvent.ABORTED):
        assert world.lock.phase is Restoring.UNDOING


@pytest.mark.parametrize("event", UpgradeEvent)
@pytest.mark.parametrize("phase", Upgrading)
def test_an_upgrade_skips_no_copy_and_repeats_none_over_data(phase, event):
    after = POSTGRES_UPGRADE.after(phase, event)
    had_data, has_data = (each in (Upgrading.COPIED, Upgrading.DONE) for each in (phase, after))
    if has_data and not had_data:
        assert (phase, event) == (Upgrading.COPYING, UpgradeEvent.COPY_ENDED)
    assert (had_data and not has_data) is (
        (had_data and event is UpgradeEvent.NEW_VOLUME)
        or (phase, event) == (Upgrading.COPIED, UpgradeEvent.RESTORED)
    )


FIRST_RELEASE = {
    "database": "0011223344556677",
    "migrated": "quay.io/ansible/awx:24.6.1",
    "key": "demo-secret-key=8899aabbccddeeff",
    "sizes": "demo-projects-claim=8Gi postgres-15-demo-postgres-15-0=20Gi",
    "fallbacks": "admin_password_secret=late",
    "upgrade": "copied",
    "paused": "Deployment/demo-web=3 Deployment/demo-task=0",
}


def test_a_stored_state_is_typed_and_is_written_back_as_it_was():
    state = State.load(manifest("ConfigMap", "state", data=FIRST_RELEASE))
    assert (state.upgrade, state.paused["Deployment/demo-web"]) == (Upgrading.COPIED, 3)
    assert state.save(instance())["object"]["data"] == FIRST_RELEASE


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"format": "2"}, "a newer operator"),
        ({"upgrade": "copid"}, "upgrade should be"),
        ({"paused": "a=b"}, "paused"),
    ],
)
def test_a_state_that_cannot_be_read_is_never_guessed_at(edit, said):
    with pytest.raises(Stalled, match=said):
        State.load(manifest("ConfigMap", "state", data=FIRST_RELEASE | edit))
