"""`awx-operator render`."""

import argparse
import re
from typing import Any

from awx_operator.cli import output
from awx_operator.cli.exits import Exit
from awx_operator.cli.files.inputs import read_inputs
from awx_operator.cli.masking import Masker
from awx_operator.cli.preview import offline
from awx_operator.cli.preview.rehearsal import rehearse
from awx_operator.cli.preview.selection import playable
from awx_operator.cli.preview.stage import Stage, key_of
from awx_operator.spec.environment import Environment

_CHECKSUM = re.compile(r"(^|=)([0-9a-f]{6}-)?[0-9a-f]{16}$")


def run(flags: argparse.Namespace) -> Exit:
    masker = Masker()
    inputs = read_inputs(flags.files, masker, required=True)
    if inputs.report_errors():
        return Exit.PROBLEM
    namespace = inputs.namespace(flags.namespace)
    place = namespace or "default"
    resources, given = playable(inputs.resources, place), inputs.companions_in(place)
    assumed = offline.stand_ins(resources, given)
    if assumed:
        listed = ", ".join(" ".join(key_of(item)) for item in assumed)
        output.remark(f"note: not in the files, so taken to be sound, and any database external: {listed}")
    ground = offline.Nowhere(place, offline.implied_groups(resources, openshift=flags.openshift))
    stage = Stage(ground, [*given, *assumed])
    findings = rehearse(resources, stage, lambda _: Environment(dict(flags.env)))
    guesses = set(offline.guessed_warnings(resources, assumed))
    findings = [finding for finding in findings if finding not in guesses]
    manifests = [effect.manifest for effect in stage.effects.values() if effect.manifest]
    masker.learn(manifests)
    for finding in findings:
        output.remark(f"{finding.severity}: {masker.text(finding.message)}")
    if any(finding.severity == "stalled" for finding in findings):
        return Exit.PROBLEM
    objects = [_without_checksums(masker.object(manifest)) for manifest in manifests]
    for item in objects if namespace else ():
        item["metadata"]["namespace"] = namespace
    if flags.output == "json":
        output.print_json({"apiVersion": "v1", "kind": "List", "items": objects})
    else:
        print("".join(f"---\n{output.as_yaml(item)}" for item in objects), end="")
    return Exit.OK


def _without_checksums(value: Any, field: str = "") -> Any:
    """They cover generated passwords, so they would differ each time."""
    if isinstance(value, dict):
        is_record = field in ("annotations", "data")
        return {
            key: _CHECKSUM.sub(r"\1[checksum]", item)
            if is_record and isinstance(item, str)
            else _without_checksums(item, key)
            for key, item in value.items()
        }
    return value
