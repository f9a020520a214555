"""A speed-up that cannot be installed costs time and nothing else."""

import pytest

from ansible_operator.plugins.order import SPEEDUPS
from support.widgets import ALL_ON, SPEEDUPS_OFF, watch

TASKS = """
- kubernetes.core.k8s: {kind: ConfigMap, name: made, namespace: "{{ ansible_operator_meta.namespace }}"}
- misbehave: {calls: "{{ here }}/calls"}
"""
HIDING = "import jinja2.nodes\ndel jinja2.nodes._FilterTestCommon"


def moving(tmp_path, statement):
    """Simulates a new ansible-core, by a module that is imported before the hooks are installed."""
    (tmp_path / "moved.py").write_text(statement)
    return {
        "watches": [watch(preload=["kubernetes.core", "moved"])],
        "env": ALL_ON | {"PYTHONPATH": str(tmp_path)},
    }


def which_are_off(operator):
    said = [log["speedup"] for log in operator.find_logs("A speed-up is off; runs take longer")]
    assert said == [
        name for name in SPEEDUPS if not operator.metric("ansible_operator_speedup_enabled", speedup=name)
    ]
    return said


def assert_it_runs_and_supervises(shop):
    widget = shop.widget(TASKS, task_timeout="8s").succeed()
    assert shop.get("ConfigMap", "made") and len(widget.pids("calls")) == 2


def test_a_moved_name_turns_off_its_speed_up_alone(open_shop, tmp_path):
    shop = open_shop(**moving(tmp_path, HIDING))
    assert which_are_off(shop.operator) == ["templates"]
    assert "_FilterTestCommon" in shop.operator.find_logs("A speed-up is off; runs take longer")[0]["cause"]
    assert_it_runs_and_supervises(shop)


@pytest.mark.slow
def test_with_all_of_them_off_tasks_run_and_are_supervised(open_shop):
    shop = open_shop(env={SPEEDUPS_OFF: "all"})
    assert which_are_off(shop.operator) == list(SPEEDUPS)
    assert_it_runs_and_supervises(shop)


def test_a_moved_name_that_supervision_needs_stops_the_operator(open_shop, tmp_path):
    statement = (
        "from ansible.executor.task_queue_manager import TaskQueueManager as T\ndel T.has_dead_workers"
    )
    operator = open_shop(**moving(tmp_path, statement), wait=False).operator
    assert operator.wait() == 1 and "has_dead_workers is gone" in operator.logs[-1]["msg"]
