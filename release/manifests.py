"""The objects of config/, as kustomize builds them."""

import os
import subprocess
import tempfile
import tomllib
from pathlib import Path

import yaml

from awx_operator.core.objects import Object
from kube_sandbox.tools import tool

ROOT = Path(__file__).resolve().parents[1]
VERSION: str = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def build(folder: str, namespace: str, image: str) -> list[Object]:
    with tempfile.TemporaryDirectory() as scratch:
        resources = [os.path.relpath(ROOT / "config" / folder, Path(scratch).resolve())]
        Path(scratch, "kustomization.yaml").write_text(
            yaml.safe_dump({"namespace": namespace, "resources": resources})
        )
        done = subprocess.run([tool("kubectl"), "kustomize", scratch], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"config/{folder}: {done.stderr.strip()}")
    objects: list[Object] = list(yaml.load_all(done.stdout, yaml.CSafeLoader))
    for item in objects:
        if item["kind"] == "Deployment":
            item["spec"]["template"]["spec"]["containers"][0]["image"] = image
    return objects


class _Dumper(yaml.SafeDumper):
    pass


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _text)


def as_yaml(*documents: Object) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, explicit_start=True, allow_unicode=True, width=110)
