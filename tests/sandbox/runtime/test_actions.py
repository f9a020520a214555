"""The built-in actions: read, apply, wait and status."""

import json

import pytest

from support.waiting import consistently, eventually

APPLY = """
- name: Apply
  ansible_operator.kube.apply:
    objects: "{{ _test_example_com_widget_spec.objects }}"
  register: applied
- copy:
    dest: "{{ here }}/applied.json"
    content: "{{ applied.objects | map(attribute='action') | to_json }}"
"""


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def deployment(name, replicas=0, **container):
    container = {"name": "web", "image": "web:1", "ports": [{"containerPort": 80}], **container}
    pod = {"containers": [container], "volumes": [{"name": "scratch", "emptyDir": {}}], "tolerations": []}
    template = {"metadata": {"labels": {"app": name}, "annotations": {}}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def applying(shop, *objects):
    return shop.widget(APPLY, spec={"objects": list(objects)})


def change(widget, *objects):
    generation = widget.patch({"spec": {"objects": list(objects)}})["metadata"]["generation"]
    eventually(lambda: widget.get()["status"].get("observedGeneration") == generation)


def settled(widget):
    """Deployments get an annotation from their controller, and that is a change like any other."""
    widget.succeed()

    def is_quiet():
        count = len(widget.logs("Run started"))
        consistently(lambda: len(widget.runs()) == len(widget.logs("Run started")) == count, 0.5)
        return True

    eventually(is_quiet)
    return widget


def writes(shop, mark):
    events = shop.sandbox.audit_events(mark, user_agent="ansible-operator/", namespace=shop.namespace)
    return [event for event in events if event.is_write and event.resource != "events"]


def container(shop, name):
    return shop.get("Deployment", name, "apps/v1")["spec"]["template"]["spec"]["containers"][0]


def test_own_writes_start_no_run_and_others_do(shop):
    widget = applying(shop, config_map("own", a="1")).succeed()
    assert json.loads(widget.read("applied.json")) == ["created"]
    [owner] = shop.get("ConfigMap", "own")["metadata"]["ownerReferences"]
    assert (owner.keys(), owner["uid"]) == (
        {"apiVersion", "kind", "name", "uid"},
        widget.get()["metadata"]["uid"],
    )
    change(widget, config_map("own", a="2"))
    widget.wait_for_runs(2)
    consistently(lambda: len(widget.logs("Run started")) == 2)

    shop.cluster.patch("v1", "ConfigMap", "own", shop.namespace, {"data": {"a": "edited", "theirs": "stays"}})
    eventually(lambda: shop.get("ConfigMap", "own")["data"] == {"a": "2", "theirs": "stays"})
    shop.cluster.patch("v1", "ConfigMap", "own", shop.namespace, {"data": {"a": None}})
    eventually(lambda: shop.get("ConfigMap", "own")["data"] == {"a": "2", "theirs": "stays"})
    shop.cluster.delete("v1", "ConfigMap", "own", shop.namespace)
    assert eventually(lambda: shop.get("ConfigMap", "own"))["data"] == {"a": "2"}
    widget.wait_for_runs(5)
    consistently(lambda: len(widget.logs("Run started")) == 5)


def test_the_traps_of_server_side_apply_cost_no_write_after_a_restart(open_shop):
    env = [{"name": "A", "value": "first"}, {"name": "B", "value": ""}, {"name": "A", "value": "last"}]
    awkward = deployment(
        "awkward", env=env, resources={"limits": {"cpu": "1000m"}}, colour="red", stdin=False
    )
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "text"}, "stringData": {"a": "é"}}
    shop = open_shop()
    widget = settled(applying(shop, awkward, secret))
    live = container(shop, "awkward")
    assert (live["env"], live["resources"]) == ([{"name": "B"}, env[2]], {"limits": {"cpu": "1"}})
    warning = widget.conditions()["Warnings"]
    assert 'containers[name="web"].colour' in warning["message"]
    assert (warning["status"], warning["reason"]) == ("True", "UnknownField")

    shop.operator.stop()
    mark = shop.sandbox.audit_mark()
    widget.shop = open_shop(namespace=shop.namespace)
    widget.succeed()
    assert json.loads(widget.read("applied.json")) == ["unchanged", "unchanged"]
    assert writes(shop, mark) == []

    change(widget, deployment("awkward"))
    assert "env" not in container(shop, "awkward")
    assert widget.conditions()["Warnings"]["status"] == "False"


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "replace", "path": "/spec/replicas", "value": 1},
        {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "other"},
        {"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": ["b"]},
        {"op": "remove", "path": "/spec/template/spec/containers/0/ports"},
        {
            "op": "replace",
            "path": "/spec/template/spec/volumes/0",
            "value": {"name": "scratch", "hostPath": {"path": "/"}},
        },
    ],
    ids=["number", "text", "atomic-list", "keyed-list", "empty-object"],
)
def test_any_kind_of_edit_is_noticed(shop, edit, request):
    name = request.node.callspec.id
    widget = settled(applying(shop, deployment(name, args=["a"])))
    before, mark = shop.get("Deployment", name, "apps/v1")["spec"], shop.sandbox.audit_mark()
    shop.cluster.patch("apps/v1", "Deployment", name, shop.namespace, [edit])
    if name == "empty-object":  # two sources for one volume are invalid, and the other is not ours to remove
        assert "may not specify more than 1 volume type" in widget.wait_for("Stalled", "Rejected")["message"]
    else:
        eventually(lambda: shop.get("Deployment", name, "apps/v1")["spec"] == before)
        eventually(lambda: writes(shop, mark))  # the audit log has a write only after it can be read
        assert [event.resource for event in writes(shop, mark)] == ["deployments"]


def test_taking_over_lets_fields_go_and_handing_over_keeps_them(shop):
    old = deployment("inherited", replicas=2, env=[{"name": "OLD", "value": "1"}])
    old["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
    path = shop.cluster.path("apps/v1", "Deployment", namespace=shop.namespace)
    shop.cluster.request("POST", path, old, query={"fieldManager": "predecessor"})
    new = deployment("inherited")
    del new["spec"]["replicas"]
    widget = settled(
        applying(shop, {"object": new, "take_over": ["predecessor"], "hand_over": ["spec.replicas"]})
    )
    live = shop.get("Deployment", "inherited", "apps/v1")
    assert live["spec"]["replicas"] == 2
    assert "env" not in container(shop, "inherited")
    assert "kubectl.kubernetes.io/last-applied-configuration" not in live["metadata"]["annotations"]
    mark = shop.sandbox.audit_mark()
    widget.run_again()
    assert writes(shop, mark) == []


def test_create_patch_and_delete(shop):
    for name in ("kept", "foreign", "patched"):
        shop.cluster.create(config_map(name, a="theirs"), shop.namespace)
    widget = applying(
        shop,
        {"object": config_map("kept", a="ours"), "mode": "create"},
        {"object": config_map("unowned", a="ours"), "mode": "create", "owned": False},
        {"object": config_map("patched", b="ours"), "mode": "patch"},
        {"object": config_map("absent", b="ours"), "mode": "patch"},
        config_map("brief"),
        {"object": config_map("brief"), "mode": "delete"},
        {"object": config_map("foreign"), "mode": "delete"},
        {
            "object": {"apiVersion": "no.such/v1", "kind": "Thing", "metadata": {"name": "x"}},
            "mode": "delete",
        },
    ).succeed()
    assert json.loads(widget.read("applied.json")) == [
        *("unchanged", "created", "updated", "unchanged"),
        *("created", "deleted", "unchanged", "unchanged"),
    ]
    assert shop.get("ConfigMap", "kept")["data"] == {"a": "theirs"}
    assert "ownerReferences" not in shop.get("ConfigMap", "unowned")["metadata"]
    assert shop.get("ConfigMap", "patched")["data"] == {"a": "theirs", "b": "ours"}
    assert (shop.get("ConfigMap", "brief"), bool(shop.get("ConfigMap", "foreign"))) == (None, True)
    consistently(lambda: len(widget.logs("Run started")) == 1)


def test_check_mode_is_a_dry_run(shop):
    widget = shop.widget(
        APPLY.replace("  register:", "  check_mode: true\n  register:"), spec={"objects": [config_map("dry")]}
    )
    assert json.loads(widget.succeed().read("applied.json")) == ["created"]
    assert shop.get("ConfigMap", "dry") is None


@pytest.mark.parametrize(
    ("obj", "reason", "words"),
    [
        (config_map("Bad Name"), "Rejected", "cannot apply ConfigMap Bad Name"),
        (config_map("typed", a=1), "Rejected", ".data.a: expected string"),
        (
            {"apiVersion": "no.such/v1", "kind": "Thing", "metadata": {"name": "x"}},
            "Rejected",
            "Install its CRD",
        ),
        (
            {"apiVersion": "v1", "kind": "ConfigMap"},
            "TaskFailed",
            "objects.0.object: metadata.name must be text",
        ),
    ],
    ids=["name", "type", "kind", "nameless"],
)
def test_a_refusal_names_the_object_and_the_cause(shop, obj, reason, words):
    widget = applying(shop, obj)
    assert widget.wait_for_runs(1)["reason"] == reason
    assert words in widget.conditions()["Failure"]["message"]


def test_two_resources_do_not_fight_over_one_object(shop):
    first = applying(shop, config_map("contested", by="first")).succeed()
    second = applying(shop, config_map("contested", by="second"))
    assert f"belongs to Widget {first.name}" in second.wait_for("Stalled", "Conflict")["message"]
    first.delete()
    second.wait_for("Ready")


WAIT_FOR = """
- ansible_operator.kube.read:
    objects: [{apiVersion: v1, kind: ConfigMap, %s}]
  register: read
- ansible_operator.kube.status: {fields: "{{ {'found': read.found[0] | length} }}"}
- ansible_operator.kube.wait:
    findings: [{reason: NoMap, message: Make it., severity: "{{ severity }}"}]
  when: not read.found[0]
- copy: {dest: "{{ here }}/after", content: x}
"""


@pytest.mark.parametrize(
    ("severity", "reference", "true_types"),
    [
        ("waiting", "name: for-waiting", {"Running", "Reconciling"}),
        ("stalled", "labels: {awaited: for-stalled}", {"Failure", "Stalled"}),
    ],
    ids=["waiting", "stalled"],
)
def test_a_run_ends_waiting_and_what_it_read_starts_the_next(shop, severity, reference, true_types):
    widget = shop.widget(WAIT_FOR % reference, spec={"severity": severity})
    assert widget.wait_for_runs(1)["outcome"] == severity
    conditions = widget.conditions()
    assert {type_ for type_, condition in conditions.items() if condition["status"] == "True"} == true_types
    assert (conditions["Ready"]["reason"], conditions["Ready"]["message"]) == ("NoMap", "Make it.")
    assert widget.get()["status"]["found"] == 0
    assert not (widget.here / "after").exists()
    assert not widget.logs("[playbook task start]", **{"EventData.Name": "Note the later play"})

    widget.wait_for_log("Run finished", level="debug")  # a second look, which says nothing new
    assert len(widget.logs(severity.title())) == 1
    assert [event["count"] for event in widget.events("NoMap")] == [1]

    awaited = config_map(f"for-{severity}")
    awaited["metadata"]["labels"] = {"awaited": f"for-{severity}"}
    shop.cluster.create(awaited, shop.namespace)
    widget.wait_for_log("Run started", cause=f"ConfigMap for-{severity} appeared")
    widget.wait_for("Ready")
    assert widget.get()["status"]["found"] == 1


def test_a_change_during_the_run_that_read_it_is_not_lost(shop):
    shop.cluster.create(config_map("moving", a="1"), shop.namespace)
    widget = shop.widget("""
- ansible_operator.kube.read: {objects: [{apiVersion: v1, kind: ConfigMap, name: moving}]}
- copy: {dest: "{{ here }}/read", content: x}
- wait_for: {path: "{{ here }}/open", sleep: 1}
""")
    eventually((widget.here / "read").exists)
    shop.cluster.patch("v1", "ConfigMap", "moving", shop.namespace, {"data": {"a": "2"}})
    (widget.here / "open").touch()
    widget.wait_for_log("Run started", cause="ConfigMap moving changed during the last run")


def test_wait_sets_the_time_of_the_next_run_of_a_resource_that_is_ready(shop):
    widget = shop.widget("- ansible_operator.kube.wait: {findings: [], at_most: 0.2}").succeed()
    widget.wait_for_runs(2)
    assert widget.logs("Run started")[1]["cause"] == "its period is over"


READS_ITSELF_LATE = """
- shell: touch {{ here }}/begun; until test -e {{ here }}/edited; do sleep 0.05; done
- ansible_operator.kube.read:
    objects: [{apiVersion: test.example.com/v1, kind: Widget, name: "{{ ansible_operator_meta.name }}"}]
- copy:
    dest: "{{ here }}/note"
    content: "{{ _test_example_com_widget.metadata.annotations.note | default('none') }}"
"""


def test_an_edit_between_a_runs_start_and_its_read_of_its_resource_starts_the_next(shop):
    widget = shop.widget(READS_ITSELF_LATE)
    eventually((widget.here / "begun").exists)
    widget.patch({"metadata": {"annotations": {"note": "edited"}}})
    consistently(lambda: not widget.runs())  # meanwhile the edit reaches the cache
    (widget.here / "edited").touch()
    widget.wait_for_runs(2, timeout=20)
    assert widget.read("note") == "edited"
    consistently(lambda: len(widget.logs("Run started")) == 2)


def test_what_a_read_leaves_out_starts_no_run(shop):
    for name, labels in {"sifted-in": {"sift": "a"}, "sifted-out": {"sift": "a", "by": "us"}}.items():
        shop.cluster.create(config_map(name) | {"metadata": {"name": name, "labels": labels}}, shop.namespace)
    widget = shop.widget("""
- ansible_operator.kube.read:
    objects: [{apiVersion: v1, kind: ConfigMap, labels: {sift: a}, without: {by: us}}]
  register: read
- assert: {that: "read.found[0] | map(attribute='metadata.name') | list == ['sifted-in']"}
""").succeed()
    for name in ("sifted-out", "sifted-in"):
        shop.cluster.patch("v1", "ConfigMap", name, shop.namespace, {"data": {"a": "2"}})
    widget.wait_for_runs(2)
    assert widget.logs("Run started")[1]["cause"] == "ConfigMap sifted-in changed"
