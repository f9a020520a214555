"""What a resource says when its run fails, and what it must never say."""

import base64
import json
import subprocess

import psutil
import pytest

from support.waiting import eventually
from support.widgets import ON_2_18, crd, watch

MARKED = "marked-7f3a9c51"


def everything_said(shop, widget):
    """The log, the resource's status, its Events, the metrics' labels and the artifacts."""
    files = [path for path in shop.operator.scratch.rglob("*") if path.is_file() and "runner" in path.parts]
    texts = [shop.operator.output, json.dumps(widget.get()["status"]), json.dumps(widget.events())]
    for path in files:
        try:
            texts.append(path.read_text())
        except FileNotFoundError:  # rotated meanwhile
            continue
    return "\n".join(texts)


def test_a_failed_task_is_named_with_its_place_and_cause(shop):
    widget = shop.widget("- debug: {}\n- {name: Try it, shell: 'echo no way >&2; exit 4'}")
    failure = widget.wait_for("Failure")
    assert failure["reason"] == "Failed"
    assert failure["message"].startswith(
        f'Task "Try it" (roles/{widget.name}/tasks/main.yml:2) failed (exit code 4)'
    )
    assert failure["message"].endswith(": no way")
    assert failure["ansibleResult"]["failures"] == 1
    conditions = widget.conditions()
    assert [conditions[type_]["status"] for type_ in ("Successful", "Ready", "Stalled")] == ["False"] * 3
    [line, *_] = [
        log for log in shop.operator.logs if log.get("EventData.Task") == "Try it" and "error" in log
    ]
    assert line["error"] == "[playbook task failed]"
    assert line["EventData.FailedTaskPath"].endswith("main.yml:2")


def test_a_failure_backs_off_and_clears_by_itself(shop):
    widget = shop.widget('- misbehave: {calls: "{{ here }}/calls", how: fail, times: 3}')
    widget.wait_for("Ready")
    widget.wait_for_runs(4)
    assert [run["outcome"] for run in widget.runs()] == ["failed"] * 3 + ["succeeded"]
    assert widget.conditions()["Failure"]["status"] == "False"
    assert len(widget.logs("Reconciler error")) == 1


def test_a_loop_names_the_item_s_own_error(shop):
    widget = shop.widget("- {assert: {that: item < 2, fail_msg: 'too big: {{ item }}'}, loop: [1, 2]}")
    assert "too big: 2" in widget.wait_for("Failure")["message"]


def test_a_failed_lookup_comes_without_the_layers_that_it_passed(shop):
    widget = shop.widget("""- {name: Read, set_fact: {a: "{{ lookup('file', '/absent') }}"}}""")
    cause = "The 'file' lookup had an issue" if ON_2_18 else "The lookup plugin 'file' failed"
    assert f"main.yml:1) failed: {cause}" in widget.wait_for("Failure")["message"]


def test_rescued_and_ignored_failures_are_no_failures(shop):
    tasks = "- {fail: {}, ignore_errors: true}\n- {block: [fail: {}], rescue: [debug: {}]}"
    widget = shop.widget(tasks).succeed()
    results = [line["result"] for line in widget.logs("[playbook task end]")]
    assert results == ["ok", "ignored", "rescued", "ok"]


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ("- debug: {}\n  when: [\n", "main.yml:3"),
        ("- no.such.module: {}", "no.such.module"),
        ("- {debug: {}, command: x}", "conflicting action"),
    ],
    ids=["syntax", "unknown-module", "two-actions"],
)
def test_a_role_that_does_not_load_is_a_named_failure(shop, tasks, words):
    assert words in shop.widget(tasks).wait_for("Failure")["message"]


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        (
            'misbehave: {calls: "{{ here }}/calls", how: fail, times: 99, secret: "{{ token }}"}',
            "exit code 3",
        ),
        ('fail: {msg: "{{ token }}"}', "failed; no_log"),
        ("debug: {msg: \"{{ token | from_json }}{{ lookup('file', token) }}\"}", "failed; no_log"),
        ('debug: {msg: "{{ lookup(\'file\', item) }}"}, loop: ["{{ token }}"]', "failed; no_log"),
        ('shell: "kill -9 $$ # {{ token }}"', "killed by SIGKILL"),
        (
            "kubernetes.core.k8s: {definition: {apiVersion: v1, kind: ConfigMap,"
            ' metadata: {name: "BAD {{ token }}", namespace: "{{ ansible_operator_meta.namespace }}"}}}',
            "HTTP 422",
        ),
    ],
    ids=["module", "fail", "filter", "loop", "signal", "api"],
)
def test_no_log_names_the_task_and_the_kind_of_failure_only(shop, task, kind):
    tasks = f"- {{name: Hush, no_log: '{{{{ true }}}}', {task}}}"
    widget = shop.widget(tasks, spec={"token": MARKED}, verbosity=4)
    message = widget.wait_for("Failure")["message"]
    assert 'Task "Hush"' in message
    assert kind in message
    eventually(widget.events)
    assert MARKED not in everything_said(shop, widget)


def test_a_secret_that_the_run_has_read_is_redacted_everywhere(shop):
    value = f"{MARKED}\"'\\é"
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "marked"},
        "stringData": {"key": value},
    }
    shop.cluster.apply(secret, shop.namespace)
    widget = shop.widget(
        """
- kubernetes.core.k8s_info: {kind: Secret, name: marked, namespace: "{{ ansible_operator_meta.namespace }}"}
  register: found
- debug: {var: found}
- name: Use {{ found.resources[0].data.key | b64decode }}
  fail: {msg: "wrong: {{ found.resources[0].data.key | b64decode }} {{ kubeconfig }}"}
  vars: {kubeconfig: "{{ lookup('file', lookup('env', 'KUBECONFIG')) }}"}
""",
        verbosity=3,
    )
    message = widget.wait_for("Failure")["message"]
    assert "wrong: [redacted]" in message
    assert '"token": "[redacted]"' in message.replace("'", '"')
    eventually(widget.events)
    said = everything_said(shop, widget)
    assert MARKED not in said
    assert base64.b64encode(value.encode()).decode() not in said


def test_a_bad_annotation_fails_that_resource_alone(shop):
    bad, good = (
        shop.widget("- debug: {}", reconcile_period="1d"),
        shop.widget("- debug: {}", verbosity="loud"),
    )
    stalled = bad.wait_for("Stalled", "InvalidSpec")
    assert stalled["message"].startswith("Unable to parse reconcile period annotation: ")
    assert "'1d' is not a duration" in stalled["message"]
    assert not bad.logs("[playbook task start]")
    assert "verbosity" in good.succeed().logs("Ignoring an annotation")[0]["error"]


def test_huge_output_does_not_reach_the_operator(shop):
    memory = psutil.Process(shop.operator.pid).memory_info
    shop.widget("- debug: {}").succeed()
    before, said = memory().rss, len(shop.operator.output)
    widget = shop.widget(
        """
- misbehave: {calls: "{{ here }}/calls", how: flood, times: 99}
  register: flood
- debug: {msg: "{{ flood.said }}"}
- fail: {msg: "{{ flood.said | length }} bytes {{ flood.said[:5000000] }}"}
""",
        verbosity=2,
    )
    message = widget.wait_for_log("Reconciler error", timeout=200)["error"]
    widget.delete()
    assert "100000000 bytes" in message
    assert len(message) < 2100
    assert memory().rss - before < 10 * 2**20
    assert len(shop.operator.output) - said < 2**20
    eventually(lambda: not shop.run_processes())
    du = subprocess.run(["du", "--summarize", "--block-size=1M", shop.operator.scratch], capture_output=True)
    assert int(du.stdout.split()[0]) < 20


def test_a_message_that_the_crd_refuses_fails_that_resource_alone(open_shop, cluster):
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    condition = anything | {"properties": {"message": {"type": "string", "maxLength": 200}}}
    status = anything | {"properties": {"conditions": {"type": "array", "items": condition}}}
    cluster.install_crds(crd("Terse", schema=anything | {"properties": {"status": status}}))
    shop = open_shop(watches=[watch("Terse")])
    wordy = shop.widget(f"- fail: {{msg: {'word ' * 100}}}", kind="Terse")
    assert wordy.wait_for("Failure")["message"] == "See the resource's Events."
    eventually(lambda: "word word" in "".join(event["message"] for event in wordy.events()))
    shop.widget("- debug: {}", kind="Terse").wait_for("Ready")
