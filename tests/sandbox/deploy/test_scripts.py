"""The workflow and the shell scripts, through their linters."""

import subprocess

from kube_sandbox.tools import tool
from support.paths import ROOT

# These are run by /bin/sh.
WITHOUT_BASH = [
    *("all-running", "await-schema", "check-image", "deregister-hop", "extract-trust", "folders"),
    *("hand-over-trust", "initialise", "make-partitions", "migrate", "register-hop", "report"),
    *(
        "s3",
        "fetch-backup",
        "lend-rclone",
        "list-backups",
        "seal",
        "s3-remove",
        "s3-upload",
        "share-projects",
        "sign-certificate",
    ),
    *("start-lone-receptor", "start-older-postgres", "start-receptor"),
    *("drill-await-end", "drill-cache"),
]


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


def test_the_scripts_of_jobs_and_pods_pass_shellcheck():
    """Each is a part of a command. Variables come from the other parts, and from the container."""
    ignored = "--exclude=SC1091,SC2016,SC2034,SC2153,SC2154"
    scripts = {file.stem: file for file in (ROOT / "operator/awx_operator/manifests/scripts").glob("*.sh")}
    for_bash = [file for name, file in scripts.items() if name not in WITHOUT_BASH]
    assert complaints(tool("shellcheck"), "--shell=bash", ignored, *for_bash) == (0, "")
    assert complaints(tool("shellcheck"), "--shell=dash", ignored, *map(scripts.get, WITHOUT_BASH)) == (0, "")
