"""`-k`, `kubectl awx` and completion, with the real kubectl and bash."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kube_sandbox.tools import tool

DATABASE = ["host=db", "port=5432", "database=awx", "username=awx", "password=Hush-123!", "type=unmanaged"]


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{tool('kubectl').parent}:{os.environ['PATH']}")


@pytest.fixture
def kustomization(tmp_path, write):
    def make(literals=DATABASE, patches=(), **spec):
        content = {
            "namespace": "automation",
            "generatorOptions": {"disableNameSuffixHash": True},
            "secretGenerator": [{"name": "database", "literals": literals}],
            "resources": [write(postgres_configuration_secret="database", **spec)],
            "patches": [{"target": {"kind": "AWX"}, "patch": patch} for patch in patches],
        }
        (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(content))
        return "."

    return make


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_kustomization_brings_its_namespace_and_generated_secrets(cli, kustomization):
    done = cli("render", "-k", kustomization([*DATABASE[1:5], "host=demo-postgres-15", "type=managed"]))
    objects = list(yaml.safe_load_all(done.out))
    assert {obj["metadata"]["namespace"] for obj in objects} == {"automation"}
    assert "StatefulSet" in {obj["kind"] for obj in objects}
    assert "Hush-123!" not in done.out + done.err


def test_a_mistake_is_placed_in_its_file_unless_a_patch_made_it(cli, kustomization):
    patch = "- {op: replace, path: /spec/replicas, value: many}"
    done = cli("validate", "-k", kustomization(patches=[patch], replicas=1, service_typ="x"), "-o", "json")
    places = {problem["field"]: (problem["file"], problem["line"]) for problem in done.json["problems"]}
    assert places["spec.service_typ"] == ("awx.yaml", 8)
    assert places["spec.replicas"][0] == "<kustomize .>"


@pytest.mark.parametrize(
    "broken", [{"literals": [*DATABASE, "oops"]}, {"patches": ["stringData: {password: Hush-123!"]}]
)
def test_a_failed_build_quotes_no_password(cli, kustomization, broken):
    done = cli("validate", "-k", kustomization(**broken))
    assert done.code == 2 and "`kubectl kustomize .` failed" in done.err
    assert "Hush" not in done.err


def test_what_is_missing_is_named(cli, kustomization, monkeypatch, tmp_path):
    assert "give -f or -k" in cli("validate").err
    assert "unable to find one of 'kustomization.yaml'" in cli("validate", "-k", ".").err
    assert "-k takes a folder" in cli("validate", "-k", f"{kustomization()}/awx.yaml").err
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs kubectl or kustomize" in cli("validate", "-k", ".").err


def test_it_is_a_plugin_of_kubectl_with_completion():
    assert "\n  kubectl awx status -n awx\n" in run("kubectl", "awx", "status", "--help")
    assert run("kubectl", "__complete", "awx", "rotate", "secr").splitlines() == ["secret-key", ":4"]
    assert run("kubectl", "__complete", "awx", "diff", "-f", "").splitlines() == [":0"]


@pytest.mark.parametrize(("line", "choice"), [("valid", "validate"), ("diff --kus", "--kustomize")])
def test_bash_completes_commands_and_flags(line, choice):
    script = """eval "$(awx-operator completion bash)"; COMP_LINE="awx-operator $1"; COMP_POINT=${#COMP_LINE}
    $(complete -p awx-operator | sed 's/.*-F //'); echo "${COMPREPLY[@]}" """
    assert run("bash", "-c", script, "bash", line).split() == [choice]
