"""Builds a kustomization with the user's own kubectl or kustomize, as `kubectl apply -k` would."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from awx_operator.cli.exits import CommandError

KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_BUILDERS = (("kubectl", "kustomize"), ("kustomize", "build"))
_PATIENCE = 120  # a base may have to be cloned
# From here on, kustomize's errors quote a generator's values or a patch, passwords and all.
_QUOTATION = re.compile(r"(?<=literal sources)|`|\[?patch:|map\[|\{")


@dataclass(frozen=True)
class Kustomization:
    folder: str


def build(source: Kustomization) -> bytes:
    folder = Path(source.folder)
    if folder.is_file():
        raise CommandError(f"-k takes a folder; use -k {folder.parent}, or -f for a plain file")
    builder = next((words for words in _BUILDERS if shutil.which(words[0])), None)
    if builder is None:
        raise CommandError(
            "-k needs kubectl or kustomize; install either, or give the built objects to `-f -`"
        )
    shown = f"`{' '.join(builder)} {source.folder}`"
    try:
        done = subprocess.run(
            [*builder, "--", source.folder], stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        raise CommandError(
            f"{shown} did not end in {_PATIENCE} s; can its remote bases be reached?"
        ) from None
    if done.returncode:
        lines = [line for line in done.stderr.decode(errors="replace").splitlines() if line[:1] != "#"]
        cause, *rest = _QUOTATION.split(re.sub(r"(?i)^error: ", "", " ".join(lines)), maxsplit=1)
        raise CommandError(f"{shown} failed: {cause}{'…; run it to see the rest' if rest else ''}")
    return done.stdout
