"""The bundled `operator_sdk.util`, and the real one where a copy is at hand."""

import os

import pytest
import urllib3

from support.waiting import consistently, eventually

# A folder with ansible_collections/operator_sdk/util in it.
REAL = os.environ.get("REAL_OPERATOR_SDK_UTIL")
TASKS = """
- operator_sdk.util.k8s_status: &status
    api_version: test.example.com/v1
    kind: Widget
    name: "{{ ansible_operator_meta.name }}"
    namespace: "{{ ansible_operator_meta.namespace }}"
    status: {parts: [a, b]}
    conditions: [{type: Lit, status: "True", reason: Switched}]
- {operator_sdk.util.k8s_status: *status, register: again, failed_when: again.changed}
- operator_sdk.util.k8s_event:
    name: "{{ ansible_operator_meta.name }}-noted"
    namespace: "{{ ansible_operator_meta.namespace }}"
    reason: Noted
    message: It was noted.
    type: Normal
    involvedObject:
      apiVersion: test.example.com/v1
      kind: Widget
      name: "{{ ansible_operator_meta.name }}"
      namespace: "{{ ansible_operator_meta.namespace }}"
- operator_sdk.util.osdk_metric: "{{ item | combine({'description': 'A test'}, address) }}"
  loop:
    - {name: widget_turns, counter: {add: 2}}
    - {name: widget_level, gauge: {set: 5}}
    - {name: widget_level, gauge: {set: 0}}
    - {name: widget_level, gauge: {increment: true}}
    - {name: widget_size, histogram: {observe: 3}}
    - {name: widget_age, summary: {observe: 4}}
- operator_sdk.util.osdk_metric: "{{ item | combine({'description': 'A test'}, address) }}"
  loop: [{name: widget_turns, gauge: {set: 1}}, {name: widget_turns, counter: {add: -1}}, {name: widget_none}]
  register: refused
  failed_when: refused.status_code != 400
- operator_sdk.util.requeue_after: {time: 2s}
  when: _test_example_com_widget.status.parts is undefined
- operator_sdk.util.requeue_after: {time: 0s}
  when: _test_example_com_widget.status.parts is defined
- copy: {dest: "{{ here }}/went-on", content: x}
"""


@pytest.mark.parametrize("collection", ["bundled", "real"])
def test_status_events_metrics_and_requeue(open_shop, collection):
    flags, address = [], {}
    if collection == "real":
        if not REAL:
            pytest.skip("set REAL_OPERATOR_SDK_UTIL to a collections path that holds operator_sdk.util")
        flags, address = (
            [f"--ansible-collections-path={REAL}"],
            {"address": "{{ lookup('env', 'ANSIBLE_OPERATOR_METRICS_URL') }}"},
        )
    shop = open_shop(*flags)
    widget = shop.widget(TASKS, spec={"address": address}).succeed()
    assert widget.read("went-on") == "x"
    assert widget.wait_for_runs(2)["outcome"] == "succeeded"
    assert widget.logs("Run started")[1]["cause"] == "its period is over"
    consistently(lambda: len(widget.logs("Run started")) == 2)
    assert widget.get()["status"]["parts"] == ["a", "b"]
    assert widget.conditions()["Lit"]["reason"] == "Switched"
    assert widget.conditions()["Running"]["reason"] == "Successful"
    [event] = eventually(lambda: widget.events("Noted"))
    assert (event["count"], event["involvedObject"]["uid"]) == (2, widget.get()["metadata"]["uid"])
    metric = shop.operator.metric
    assert (metric("widget_level"), metric("widget_size_sum"), metric("widget_age_count")) == (1, 6, 2)
    assert (
        "\nwidget_turns 4.0\n"
        in urllib3.request("GET", f"http://{shop.operator.metrics_address}/metrics").data.decode()
    )


def test_a_status_is_replaced_by_any_name_of_the_kind_and_mistakes_are_named(shop):
    tasks = """
- operator_sdk.util.k8s_status: &status
    api_version: test.example.com/v1
    kind: widgets
    name: "{{ ansible_operator_meta.name }}"
    namespace: "{{ ansible_operator_meta.namespace }}"
    status: {first: 1}
- operator_sdk.util.k8s_status: {<<: *status, kind: widget, status: {second: 2}, replace: true}
- {operator_sdk.util.k8s_status: {<<: *status, kind: Gizmo}, register: no_kind, ignore_errors: true}
- {operator_sdk.util.k8s_status: {<<: *status, name: absent}, register: no_object, ignore_errors: true}
- copy: {dest: "{{ here }}/said", content: "{{ no_kind.msg }}|{{ no_object.status }}"}
"""
    widget = shop.widget(tasks).succeed()
    assert widget.get()["status"].keys() & {"first", "second"} == {"second"}
    assert widget.read("said") == "cannot set the status: the cluster has no Gizmo in test.example.com/v1|404"


def test_a_failure_after_requeue_after_is_not_lost(shop):
    widget = shop.widget("- operator_sdk.util.requeue_after: {time: 1h}\n- fail: {msg: later}")
    assert "later" in widget.wait_for("Failure")["message"]
