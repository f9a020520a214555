"""The workflow and the shell scripts, through their linters."""

import subprocess

from kube_sandbox.tools import tool
from support.paths import ROOT


def complaints(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_workflows_pass_actionlint():
    workflows = list((ROOT / ".github/workflows").glob("*.yml"))
    assert workflows
    assert complaints(tool("actionlint"), f"-shellcheck={tool('shellcheck')}", *workflows) == (0, "")


def test_shell_scripts_pass_shellcheck():
    files = [*(ROOT / ".ci").iterdir(), *(ROOT / "tests/standins").rglob("*")]
    scripts = [file for file in files if file.is_file() and file.read_bytes().startswith(b"#!/bin/")]
    assert scripts
    assert complaints(tool("shellcheck"), *scripts) == (0, "")
