"""Help, flags, connecting, and how errors are told."""

import json
import re
import shlex
import subprocess
import sys
from importlib import metadata

import pytest

from awx_operator.cli.commands import validate
from support.paths import ROOT

COMMANDS = ["validate", "render", "diff", "status", "doctor", "backup", "restore"]
COMMANDS += ["upgrade", "rollback", "hold", "release", "rotate"]


def imported_by(*words):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import awx_operator.__main__"
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_no_library_and_run_imports_no_command():
    assert imported_by("status", "--help") & {"kubernetes", "pydantic", "rich", "yaml", "ansible"} == set()
    assert [name for name in imported_by("run", "--help") if name.startswith("awx_operator.cli.")] == []


def test_the_version_is_one_line_of_keys_and_its_flag_is_in_the_help(cli):
    done = cli("--version")
    assert done == cli("version") and (done.code, done.out.count("\n")) == (0, 1)
    facts = dict(re.findall(r'(\w[\w -]*): "([^"]*)"', done.out))
    assert [*facts][:3] == ["awx-operator version", "commit", "kubernetes version"]
    assert re.fullmatch(r"1\.\d\d", facts["kubernetes version"])
    assert facts["python client version"] == metadata.version("kubernetes")
    assert "--version" in cli("--help").out


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_the_help_and_the_manual_have_valid_flags(cli, monkeypatch, command):
    texts = [cli(command, "--help").out, (ROOT / "docs/reference/cli.md").read_text()]
    monkeypatch.setattr("awx_operator.cli.arguments.launch", lambda name, flags: 42)
    for text in texts:
        examples = re.findall(rf"^(?:  |\$ |)awx-operator ({command} [^#|>\n]*)", text, re.MULTILINE)
        assert {cli(*shlex.split(example)).code for example in examples} == {42}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("validate", "give -f or -k"),
        ("validate -f absent.yaml", "cannot read absent.yaml: No such file"),
        ("statsu", "invalid choice"),
        ("status", "no-kubeconfig does not exist"),
        ("status Bad/Name", "is not a name"),
        ("status --request-timeout soon", "is not a duration"),
        ("diff demo -f awx.yaml", "not both"),
        ("render -f awx.yaml --env X", "NAME=VALUE"),
        ("restore demo", "--from-backup --directory is required"),
        ("restore demo --directory d", "needs --claim or --s3"),
        ("restore demo --from-backup b --s3-region x", "--s3-region needs --s3"),
        ("restore demo --from-backup b --set force_drop=true", "did you mean force_drop_db?"),
    ],
)
def test_a_mistake_is_one_line_and_exit_code_2(cli, words, said):
    done = cli(*words.split())
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert said in done.err


def test_a_bug_shows_neither_a_traceback_nor_its_text(cli, monkeypatch):
    monkeypatch.delenv("AWX_OPERATOR_TRACEBACK")
    monkeypatch.setattr(validate, "run", lambda flags: {}["hunter2"])
    done = cli("validate", "-f", "-")
    assert (done.code, done.err.count("\n")) == (2, 1)
    assert "KeyError" in done.err and "hunter2" not in done.err


def test_the_context_chooses_the_user_and_the_namespace(cli, sandbox, awx, tmp_path, monkeypatch):
    awx.create()
    config = json.loads(sandbox.kubeconfig.read_text())
    context = config["contexts"][0]["context"]
    config["users"].append({"name": "stranger", "user": {"token": "expired"}})
    config["contexts"] += [
        {"name": "team", "context": context | {"namespace": awx.namespace}},
        {"name": "stranger", "context": context | {"user": "stranger"}},
    ]
    (tmp_path / "config").write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'absent'}:{tmp_path / 'config'}")

    assert "no AWX in namespace default" in cli("status").err
    assert cli("status", "--context", "team", "-o", "json").json["namespace"] == awx.namespace
    assert cli("-n", awx.namespace, "status", "awx/demo", "-ojson").json["name"] == "demo"
    assert "one of: sandbox, team, stranger" in cli("status", "--context=tema").err
    assert "does not accept the credentials" in cli("status", "--context=stranger").err


def test_a_broken_kubeconfig_is_not_quoted(cli, tmp_path):
    (tmp_path / "config").write_text("users:\n- token: hunter2: [\n")
    done = cli("status", "--kubeconfig", "config")
    assert done.code == 2 and "cannot use config" in done.err and "hunter2" not in done.err


def test_a_silent_or_absent_server_is_named(cli, relay):
    relay.black_hole()
    silent = cli("doctor", "--kubeconfig", relay.kubeconfig, "--request-timeout", "200ms")
    relay.refuse_connections()
    absent = cli("doctor", "--kubeconfig", relay.kubeconfig)
    assert (silent.code, absent.code) == (2, 2)
    assert silent.err.endswith("no answer in 0.2s\n") and absent.err.endswith("Connection refused\n")
