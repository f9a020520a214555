"""Helm 3 and 4, as a user runs them."""

import base64
import json
import os
import subprocess
import tempfile

import yaml

from kube_sandbox.tools import bundle_folder
from support.paths import ROOT

CHART = ROOT / "charts/awx-operator"


class HelmError(AssertionError):
    pass


class Helm:
    def __init__(self, major=3, kubeconfig=os.devnull, namespace="awx", release="my-awx"):
        self.major, self.kubeconfig, self.namespace, self.release = major, kubeconfig, namespace, release
        self.program = bundle_folder({3: "helm", 4: "helm-4"}[major]) / "bin/helm"
        self._home = tempfile.TemporaryDirectory(prefix="helm-")

    def run(self, *words, values=None):
        """`values` is a mapping, or the text of a file."""
        text = values if isinstance(values, str) else json.dumps(values)
        done = subprocess.run(
            [self.program, *words, f"--namespace={self.namespace}", *(["--values=-"] if values else [])],
            input=text,
            env={"KUBECONFIG": self.kubeconfig, "HOME": self._home.name},
            capture_output=True,
            text=True,
            timeout=400,
        )
        if done.returncode:
            raise HelmError(f"helm {words[0]}: {done.stdout}{done.stderr}")
        return done.stdout

    def upgrade(self, *flags, chart=CHART, values=None):
        """Or install. Returns the notes."""
        return self.run("upgrade", "--install", self.release, chart, *flags, values=values)

    def rollback(self, revision, *flags):
        self.run("rollback", self.release, str(revision), *flags)

    def uninstall(self):
        self.run("uninstall", self.release)

    def template(self, values=None, *flags, chart=CHART):
        text = self.run("template", self.release, chart, "--kube-version=1.34.0", *flags, values=values)
        return by_name(filter(None, yaml.load_all(text, yaml.CSafeLoader)))


def by_name(objects):
    return {f"{obj['kind']}/{obj['metadata']['name']}": obj for obj in objects}


def texts(secret):
    decoded = {key: base64.b64decode(value).decode() for key, value in secret.get("data", {}).items()}
    return decoded | secret.get("stringData", {})
