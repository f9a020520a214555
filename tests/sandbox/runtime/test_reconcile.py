"""What starts a run, what a run is given, and what it leaves on the resource."""

import json

import psutil
import pytest

from support.waiting import consistently, eventually
from support.widgets import API_VERSION, crd, watch, write_role

DUMP = '- copy: {dest: "{{ here }}/vars.json", content: "{{ %s | to_json }}"}'
GATE = '- wait_for: {path: "{{ here }}/open", sleep: 1}'


def own_writes(shop, mark):
    return [
        e
        for e in shop.sandbox.audit_events(mark, user_agent="ansible-operator/", namespace=shop.namespace)
        if e.is_write
    ]


def test_conditions_follow_a_run_from_start_to_end(shop):
    widget = shop.widget(GATE)
    widget.wait_for("Running", "Running")
    assert widget.conditions()["Reconciling"]["status"] == "True"
    (widget.here / "open").touch()
    conditions = widget.succeed().conditions()
    assert {type_: (c["status"], c["reason"]) for type_, c in conditions.items()} == {
        "Running": ("True", "Successful"),
        "Successful": ("True", "Successful"),
        "Failure": ("False", ""),
        "Ready": ("True", "Reconciled"),
        "Reconciling": ("False", "Reconciled"),
        "Stalled": ("False", "Reconciled"),
    }
    assert conditions["Running"]["ansibleResult"]["failures"] == 0

    (widget.here / "open").unlink()
    widget.patch({"spec": {"size": 2}})
    assert widget.wait_for("Reconciling")["observedGeneration"] == 2
    assert widget.conditions()["Successful"]["status"] == "False"
    (widget.here / "open").touch()
    assert widget.wait_for("Ready")["observedGeneration"] == widget.get()["status"]["observedGeneration"] == 2


def test_an_unchanged_run_writes_nothing_and_an_idle_operator_runs_nothing(shop):
    widget = shop.widget("- debug: {}").succeed()
    eventually(widget.events)
    mark = shop.sandbox.audit_mark()
    widget.run_again()
    widget.patch({"metadata": {"labels": {"a": "b"}, "annotations": {"c": "d"}}})
    shop.cluster.patch(
        API_VERSION, "Widget", widget.name, shop.namespace, {"status": {"e": 1}}, subresource="status"
    )
    consistently(lambda: len(widget.logs("Run started")) == 2)
    assert own_writes(shop, mark) == []


def test_a_burst_of_changes_makes_one_more_run_on_the_newest(shop):
    widget = shop.widget(f"{GATE}\n{DUMP % 'size'}", spec={"size": 0})
    widget.wait_for_log("[playbook task start]")
    for size in range(1, 6):
        widget.patch({"spec": {"size": size}})
    (widget.here / "open").touch()
    widget.wait_for_runs(2)
    consistently(lambda: len(widget.logs("Run started")) == 2)
    assert widget.read("vars.json") == "5"


def test_several_resources_run_at_once(shop):
    widgets = [shop.widget(f'- copy: {{dest: "{{{{ here }}}}/in", content: x}}\n{GATE}') for _ in range(3)]
    eventually(lambda: all((widget.here / "in").exists() for widget in widgets))
    assert shop.operator.metric("controller_runtime_active_workers") >= 3
    for widget in widgets:
        (widget.here / "open").touch()
        widget.succeed()


def test_log_lines_have_upstream_s_fields(shop):
    widget = shop.widget("- {name: Greet, command: 'true'}\n- debug: {msg: hello}").succeed()
    [start] = [
        line for line in widget.logs("[playbook task start]") if line["EventData.Name"].endswith("Greet")
    ]
    assert start.keys() >= {"level", "ts", "job"}
    assert (start["logger"], start["event_type"]) == ("logging_event_handler", "playbook_on_task_start")
    assert (start["gvk"], start["namespace"]) == (f"{API_VERSION}, Kind=Widget", shop.namespace)
    assert widget.logs("[playbook debug]")[0]["EventData.TaskArgs"] == {"msg": "hello"}
    assert widget.logs("Ansible-runner exited successfully")[0]["job"] == start["job"]


def test_upstream_s_metrics_are_served(shop):
    widget = shop.widget("- debug: {}").succeed()
    metric, controller = shop.operator.metric, "widget-v1-controller"
    eventually(
        lambda: metric("controller_runtime_reconcile_total", controller=controller, result="requeue_after")
    )
    assert metric("resource_created_at_seconds", name=widget.name, kind="Widget") > 1e9
    assert metric("ansible_operator_resource_condition", name=widget.name, type="Ready") == 1
    assert metric("ansible_operator_reconcile_result", GVK=f"{API_VERSION}, Kind=Widget", result="succeeded")
    assert metric("controller_runtime_max_concurrent_reconciles", controller=controller) == 4
    for name in (
        "ansible_operator_build_info",
        "ansible_operator_reconciles_sum",
        "controller_runtime_reconcile_time_seconds_sum",
        "workqueue_adds_total",
        "workqueue_queue_duration_seconds_count",
        "workqueue_work_duration_seconds_count",
        "rest_client_requests_total",
        "process_cpu_seconds_total",
    ):
        assert metric(name) > 0, name
    widget.delete()
    eventually(lambda: not metric("resource_created_at_seconds", name=widget.name))
    assert not metric("ansible_operator_resource_condition", name=widget.name)


def test_variables_are_upstream_s(shop):
    spec = {"replicaCount": 2, "tls": [{"baseURL": "keepThis"}], "sum": "{{ 6 * 7 }}", "": "empty key"}
    whole = "_test_example_com_widget"
    names = f"[replica_count, tls, sum, ansible_operator_meta, {whole}.kind, {whole}_spec.tls]"
    widget = shop.widget(DUMP % names, spec=spec).succeed()
    meta = {"name": widget.name, "namespace": shop.namespace}
    assert json.loads(widget.read("vars.json")) == [
        2,
        [{"base_url": "keepThis"}],
        "{{ 6 * 7 }}",
        meta,
        "Widget",
        spec["tls"],
    ]


def test_a_period_annotation_repeats_the_run(shop):
    widget = shop.widget("- debug: {}", reconcile_period="200ms")
    widget.wait_for_runs(3)
    assert widget.logs("Run started")[1]["cause"] == "its period is over"


def test_artifacts_are_rotated_and_go_with_the_resource(shop):
    widget = shop.widget("- debug: {msg: kept}", max_runner_artifacts=2).succeed()
    widget.run_again()
    job = widget.run_again()["job"]
    home = (
        shop.operator.scratch
        / "ansible-operator/runner"
        / API_VERSION
        / "Widget"
        / shop.namespace
        / widget.name
    )
    assert len(list((home / "artifacts").iterdir())) == 3
    assert (home / "artifacts/latest").readlink().name == job
    assert "kept" in (home / "artifacts/latest/stdout").read_text()
    assert (home / "artifacts/latest/status").read_text() == "successful"
    widget.delete()
    eventually(lambda: not home.exists())


def test_the_role_s_own_conditions_survive(shop):
    widget = shop.widget(f"""
- operator_sdk.util.k8s_status:
    api_version: {API_VERSION}
    kind: Widget
    name: "{{{{ ansible_operator_meta.name }}}}"
    namespace: "{{{{ ansible_operator_meta.namespace }}}}"
    status: {{colour: blue}}
    conditions: [{{type: Ready, status: "False", reason: Warming}}, {{type: Lit, status: "True"}}]
""").succeed()
    status = widget.get()["status"]
    conditions = widget.conditions()
    assert (conditions["Ready"]["reason"], conditions["Lit"]["status"]) == ("Warming", "True")
    assert (conditions["Successful"]["status"], widget.get()["status"]["colour"]) == ("True", "blue")
    widget.run_again()
    assert widget.get()["status"] == status


def strict_status(**condition):
    text = {"type": "string"}
    fields = {"type": text, "status": text, "reason": text, "lastTransitionTime": text} | condition
    status = {
        "properties": {"conditions": {"type": "array", "items": {"type": "object", "properties": fields}}}
    }
    spec = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return {"type": "object", "properties": {"spec": spec, "status": {"type": "object", **status}}}


@pytest.fixture(scope="module")
def kinds(cluster):
    three = {"type": "string", "enum": ["Running", "Successful", "Failure"]}
    schemas = {"Pruned": strict_status(), "Fussy": strict_status(type=three), "Plain": None, "Picky": None}
    cluster.install_crds([crd(kind, schema=schema) for kind, schema in schemas.items()])


def test_the_keys_of_a_watch(open_shop, kinds, tmp_path):
    tidy = write_role(tmp_path / "roles/tidy", '- misbehave: {calls: "{{ here }}/{{ word }}", how: fail}')
    (tidy / "library").symlink_to(watch()["playbook"].rpartition("/")[0] + "/library")
    (tmp_path / "roles/linked").symlink_to(tidy)
    finalizer = {"name": "example.com/tidy", "role": "linked", "vars": {"word": "tidied"}}
    plain = {
        "manageStatus": False,
        "snakeCaseParameters": False,
        "vars": {"Mine": "{{ [1 + 1] }}"},
    }
    picky = {
        "selector": {"matchLabels": {"serve": "yes"}},
        "watchAnnotationsChanges": True,
        "reconcilePeriod": "1h",
    }
    watches = [
        watch(finalizer=finalizer),
        watch("Plain", **plain),
        watch("Picky", **picky),
        watch("Pruned"),
        watch("Fussy"),
    ]
    env = {
        "MAX_CONCURRENT_RECONCILES_PLAIN_TEST_EXAMPLE_COM": "3",
        "ANSIBLE_VERBOSITY_PLAIN_TEST_EXAMPLE_COM": "1",
    }
    shop = open_shop("--ansible-args", "-egiven=yes", folder=tmp_path, watches=watches, env=env)

    finalized = shop.widget("- debug: {}").succeed()
    assert finalized.get()["metadata"]["finalizers"] == ["example.com/tidy"]
    finalized.delete()
    eventually(lambda: finalized.get() is None)
    assert len(finalized.pids("tidied")) == 2  # it failed once, and the resource stayed

    text = {"camelCase": "{{ 6 * 7 }}", "odd": {"__ansible_vault": 1, "x": "{{ 6 * 7 }}"}}
    names = "[camelCase, odd.x, Mine, given, ansible_verbosity]"
    unmanaged = shop.widget(DUMP % names, kind="Plain", spec=text).succeed()
    assert json.loads(unmanaged.read("vars.json")) == ["{{ 6 * 7 }}", "{{ 6 * 7 }}", [2], "yes", 1]
    assert "status" not in unmanaged.get()
    assert (
        shop.operator.metric("controller_runtime_max_concurrent_reconciles", controller="plain-v1-controller")
        == 3
    )

    passed_over = shop.widget("- debug: {}", kind="Picky")
    consistently(lambda: not passed_over.logs("Run started"))
    passed_over.patch({"metadata": {"labels": {"serve": "yes"}}})
    passed_over.succeed().patch({"metadata": {"annotations": {"any": "thing"}}})
    passed_over.wait_for_runs(2)

    pruned, fussy = (shop.widget("- debug: {}", kind=kind).succeed() for kind in ("Pruned", "Fussy"))
    assert "message" not in pruned.conditions()["Ready"]
    assert list(fussy.conditions()) == ["Running", "Successful", "Failure"]
    eventually(lambda: pruned.events() and fussy.events())
    mark = shop.sandbox.audit_mark()
    pruned.run_again()
    fussy.run_again()
    assert own_writes(shop, mark) == []


def test_a_core_kind_in_several_namespaces_with_a_role_and_facts(open_shop, sandbox, tmp_path):
    first, second, unwatched = (sandbox.create_namespace() for _ in range(3))
    note = f'- copy: {{dest: "{tmp_path}/{{{{ ansible_operator_meta.namespace }}}}", content: "%s"}}'
    write_role(tmp_path / "roles/note", note % "{{ __configmap.data.a }} {{ ansible_facts.system }}")
    watches = [
        {"version": "v1", "kind": "ConfigMap", "role": "note", "selector": {"matchLabels": {"a": "b"}}}
    ]
    env = {"WATCH_NAMESPACE": f"{first}, {second}", "ANSIBLE_GATHERING": None}
    open_shop(folder=tmp_path, watches=watches, env=env)
    for namespace in (unwatched, first, second):
        metadata = {"name": "note", "labels": {"a": "b"}}
        sandbox.client.create(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "1"}}, namespace
        )
    eventually(lambda: (tmp_path / first).exists() and (tmp_path / second).exists(), timeout=60)
    sandbox.client.patch("v1", "ConfigMap", "note", first, {"data": {"a": "2"}})
    eventually(lambda: (tmp_path / first).read_text() == "2 Linux", timeout=60)
    assert not (tmp_path / unwatched).exists()


@pytest.mark.slow
def test_hundreds_of_runs_and_resources_leave_nothing_behind(open_shop, tmp_path):
    write_role(tmp_path / "roles/brief", "- debug: {}")
    shop = open_shop("--max-concurrent-reconciles=3", folder=tmp_path, watches=[watch(role="brief")])
    process = psutil.Process(shop.operator.pid)

    def batch(count):
        widgets = [shop.widget() for _ in range(count)]
        for widget in widgets:
            widget.succeed()
        shop.clear()
        eventually(
            lambda: (
                not shop.operator.metric("ansible_operator_resource_condition") and not shop.run_processes()
            )
        )
        files = len(list(shop.operator.scratch.rglob("*")))
        return process.memory_info().rss, process.num_fds(), process.num_threads(), files

    memory, descriptors, threads, files = batch(50)
    for _ in range(3):
        after = batch(50)
    assert after[0] - memory < 8 * 2**20
    assert after[1] <= descriptors + 6  # pooled connections come and go
    assert after[2] <= threads + 3
    assert after[3] == files
