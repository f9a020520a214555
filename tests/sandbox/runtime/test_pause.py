"""The `paused` annotation, and a stall that stays on show while its work is tried again."""

import pytest

from ansible_operator.controller.triggers import is_paused
from support.waiting import eventually
from support.widgets import PREFIX, watch

COUNT = '- lineinfile: {path: "{{ here }}/calls", create: true, line: "{{ 99999999 | random }}"}'
SAY = """
- ansible_operator.kube.read: {objects: [{apiVersion: v1, kind: ConfigMap, name: attempt}]}
  register: attempt
- ansible_operator.kube.wait:
    findings: ["{{ attempt.found[0][0].data }}"]
"""


@pytest.mark.parametrize(("value", "paused"), [("true", True), ("", True), ("yes", True), (" False", False)])
def test_only_false_does_not_pause(value, paused):
    assert is_paused({"metadata": {"annotations": {PREFIX + "paused": value}}}) == paused


def test_a_paused_resource_runs_only_its_finalizer(open_shop):
    shop = open_shop(watches=[watch(finalizer={"name": "test.example.com/done", "vars": {"a": 1}})])
    widget = shop.widget(COUNT, paused="true")
    widget.wait_for("Reconciling", "Paused")
    widget.run_again()
    assert widget.pids() == []

    widget.patch({"metadata": {"annotations": {PREFIX + "paused": "false"}}})
    widget.wait_for("Ready")
    widget.patch({"metadata": {"annotations": {PREFIX + "paused": "true"}}})
    widget.wait_for("Reconciling", "Paused")
    assert len(widget.pids()) == 1

    widget.delete()
    eventually(lambda: not widget.get())
    assert len(widget.pids()) == 2


def test_a_retry_keeps_its_cause_on_show_and_is_not_news(shop):
    def say(**finding):
        shop.cluster.apply(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "attempt"}, "data": finding},
            shop.namespace,
        )

    say(reason="JobFailed", message="Job a failed: no room", severity="stalled")
    widget = shop.widget(SAY)
    widget.wait_for("Stalled")

    say(reason="Working", message="Job a runs", retry_of="Job a failed:")
    run = widget.wait_for_log("Run started", cause="ConfigMap attempt changed", level="debug")
    assert widget.wait_for_log("Run finished", job=run["job"])["outcome"] == "stalled"
    assert widget.wait_for("Stalled")["message"] == "Job a failed: no room"
    assert (len(widget.logs("Stalled")), widget.logs("Waiting")) == (1, [])

    say(reason="Working", message="Job b runs", retry_of="Job b failed:")
    widget.wait_for("Reconciling", "Working")
