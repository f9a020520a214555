"""Fixtures that run the command line in this process. It can reach no cluster but the sandbox."""

import io
import json
import sys
from dataclasses import dataclass

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import rsa

from awx_operator.cli import main
from awx_operator.manifests import keys

_QUICK_KEY = rsa.generate_private_key(65537, 1024)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder. `typed` is what a person answers at a terminal."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.setenv("AWX_OPERATOR_TRACEBACK", "1")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(keys, "private_key", lambda: _QUICK_KEY)

    def run(*words, stdin=b"", typed=None):
        stream = io.TextIOWrapper(io.BytesIO(stdin if typed is None else typed.encode()))
        stream.isatty = lambda: typed is not None
        monkeypatch.setattr(sys, "stdin", stream)
        monkeypatch.setattr(sys, "argv", ["awx-operator", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        return Done(end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Writes an AWX named demo, after any other objects, and returns the file's name."""

    def write(*others, name="demo", **spec):
        awx = {
            "apiVersion": "awx.ansible.com/v1beta1",
            "kind": "AWX",
            "metadata": {"name": name},
            "spec": spec,
        }
        (tmp_path / "awx.yaml").write_text(yaml.safe_dump_all([*others, awx]))
        return "awx.yaml"

    return write
