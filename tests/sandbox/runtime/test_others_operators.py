"""What operators for the Go runtime rely on, and `ansible-operator check`."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from kube_sandbox import Answer, Sandbox
from support.widgets import ALL_ON, API_VERSION, ON_2_18, crd, watch, workshop, write_role

FOR_2_18 = """
- set_fact: {count: "{{ 1 }}"}
  when: "[1] | length"
- set_fact: {progress: "{{ count + '. done' }}"}
  when: count
- copy: {dest: "{{ here }}/said", content: "{{ here[:0] ~ lookup('items', ['{{ progress }}']) }}"}
  when: "'{{ ansible_operator_meta.name }}' != 'other'"
"""
EXEC = """
- kubernetes.core.k8s_exec:
    {namespace: "{{ ansible_operator_meta.namespace }}", pod: web, command: "{{ item }}"}
  loop: [version --short, unknown]
  register: asked
  failed_when: false
- copy:
    dest: "{{ here }}/said"
    content: "{{ all | map(attribute='stdout') | zip(all | map(attribute='rc')) | list | to_json }}"
  vars: {all: "{{ asked.results }}"}
"""
SUSPECT = """\
- debug: {}
  when: items | length
- debug: {msg: "{{ items | no_such_filter }}"}
- block:
    - no_such_module: {}
  rescue:
    - uri: {url: "http://localhost:8888/version"}
- own_module: {}
  when: items | length > 0 and (flag | default(false))
"""


@pytest.mark.skipif(not ON_2_18, reason="is about ansible-core 2.18")
def test_a_role_that_was_written_for_2_18_means_what_it_meant(shop):
    assert shop.widget(FOR_2_18).succeed().read("said") == "1. done"


def old_kubernetes_core(folder):
    """Only its name and version, which is all that is looked at."""
    (place := folder / "ansible_collections/kubernetes/core").mkdir(parents=True)
    (place / "MANIFEST.json").write_text(json.dumps({"collection_info": {"version": "4.0.0"}}))
    return {"ANSIBLE_COLLECTIONS_PATH": str(folder)}


def test_a_collection_that_would_misbehave_on_this_core_is_refused_by_name(open_shop, tmp_path):
    shop = open_shop(env=old_kubernetes_core(tmp_path / "collections"), wait=ON_2_18)
    if ON_2_18:
        assert shop.widget().succeed()
    else:
        assert shop.operator.wait() == 1
        assert "kubernetes.core 4.0.0" in shop.operator.logs[-1]["msg"]


def test_exec_gets_the_simulated_nodes_answers(tmp_path):
    role = write_role(tmp_path / "content/ask", EXEC)
    with (
        Sandbox() as sandbox,
        workshop(sandbox, tmp_path, watches=[watch(role=str(role))], env=ALL_ON) as shop,
    ):
        sandbox.answer_exec([Answer(pod="w*", command="^version", stdout="1.0\n")])
        sandbox.kubectl("run", "web", "--image=web:1", "-n", shop.namespace)
        sandbox.kubectl("wait", "pod/web", "--for=condition=Ready", "-n", shop.namespace)
        assert sandbox.kubectl("exec", "web", "-n", shop.namespace, "--", "version") == "1.0\n"
        assert json.loads(shop.widget().succeed().read("said")) == [["1.0\n", 0], ["", 127]]


def check(folder, **keys):
    (folder / "watches.yaml").write_text(yaml.safe_dump([watch(role="thing", **keys)]))
    command = [sys.executable, "-m", "ansible_operator", "check"]
    done = subprocess.run(command, cwd=folder, env=os.environ | ALL_ON, capture_output=True, text=True)
    assert not done.stderr
    return done.returncode, done.stdout.splitlines()


def test_check_lists_what_would_differ_also_in_a_file_that_is_included_late(tmp_path):
    role = write_role(tmp_path / "roles/thing", "- include_tasks: later.yml")
    (role / "tasks/later.yml").write_text(SUSPECT)
    (role / "library").mkdir()
    (role / "library/own_module.py").touch()
    code, lines = check(tmp_path)
    found = [line.removeprefix("roles/thing/tasks/later.yml:") for line in lines if "later.yml" in line]
    expected = ["1: error", "3: error", "4: note", "5: error", "7: note"]
    assert [": ".join(line.split(": ")[:2]) for line in found] == expected[ON_2_18:]
    assert code == 1 and any("markUnsafe" in line for line in lines)


def test_check_passes_a_sound_operator_and_names_a_role_that_does_not_load(tmp_path):
    role = write_role(tmp_path / "roles/thing", "- kubernetes.core.k8s_info: {kind: Pod}")
    (role / "tasks/objects.yml").write_text("kind: {{ a_template }}\n---\nkind: Pod")
    code, lines = check(tmp_path, markUnsafe=False, taskTimeout="1m")
    assert (code, lines[-1]) == (0, f"Errors: 0. Notes: {0 if ON_2_18 else 1}.")
    write_role(role, "- include_tasks: objects.yml")
    said = "".join(check(tmp_path)[1])
    assert "objects.yml: error: line 2: " in said and "a_template" not in said
    write_role(role, "- import_role: {name: absent}")
    code, lines = check(tmp_path)
    assert code == 1 and "'absent'" in lines[-2]


def test_a_take_over_function_that_fails_leaves_the_resource_to_a_run(open_shop, cluster, namespace):
    cluster.install_crds(crd("Widget"))
    address = API_VERSION, "Widget", "old", namespace
    cluster.create({"apiVersion": API_VERSION, "kind": "Widget", "metadata": {"name": "old"}}, namespace)
    finished = {"conditions": [{"type": "Successful", "status": "True"}]}
    cluster.patch(*address, {"status": finished}, subresource="status")
    watches = [watch(oneShot=True, takeOver="no.such:function")]
    operator = open_shop(namespace=namespace, watches=watches).operator
    operator.wait_for_log("Run finished", name="old")
    assert operator.find_logs("Cannot take over without a run", error="ModuleNotFoundError")
