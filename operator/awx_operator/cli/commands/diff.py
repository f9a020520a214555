"""`awx-operator diff`."""

import argparse
from dataclasses import asdict, replace

from rich.text import Text

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.files.inputs import Inputs, read_inputs
from awx_operator.cli.live.api import Api, Refused, connect
from awx_operator.cli.live.instances import belonging_to, find_awx
from awx_operator.cli.live.operators import find_operators
from awx_operator.cli.masking import Masker
from awx_operator.cli.preview.consequences import WORDS, consequences
from awx_operator.cli.preview.differences import Difference, difference
from awx_operator.cli.preview.dry_run import DryRun
from awx_operator.cli.preview.rehearsal import rehearse
from awx_operator.cli.preview.selection import playable
from awx_operator.cli.preview.stage import Effect, Stage, key_of
from awx_operator.core.findings import Finding, warning
from awx_operator.core.objects import Object
from awx_operator.spec.environment import Environment

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def run(flags: argparse.Namespace) -> Exit:
    if flags.name and flags.files:
        raise CommandError("give a name or files, not both")
    masker = Masker()
    inputs = read_inputs(flags.files, masker)
    if inputs.report_errors():
        return Exit.ERROR
    with connect(flags, inputs.namespace(flags.namespace)) as api:
        try:
            effects, findings = _rehearse(api, inputs, flags, masker)
        except Refused as error:  # a refusal may quote what it refuses
            raise CommandError(masker.text(str(error))) from None
    differences = [found for effect in effects if (found := difference(effect, masker))]
    findings = [replace(finding, message=masker.text(finding.message)) for finding in dict.fromkeys(findings)]
    steps = consequences(effects)
    if flags.output == "json":
        told = {"changes": list(map(asdict, differences)), "findings": list(map(asdict, findings))}
        output.print_json(told | {"consequences": steps})
    else:
        _show(differences, findings, summary=flags.summary)
        if steps:
            print(f"The operator would {'; then '.join(WORDS[step] for step in steps)}.")
    if any(finding.severity == "stalled" for finding in findings):
        return Exit.ERROR
    return Exit.PROBLEM if differences else Exit.OK


def _rehearse(
    api: Api, inputs: Inputs, flags: argparse.Namespace, masker: Masker
) -> tuple[list[Effect], list[Finding]]:
    ground = DryRun(api, masker)
    if inputs.resources:
        pairs = [ground.resource(item) for item in playable(inputs.resources, api.namespace)]
    else:
        pairs = [(item, item) for item in _as_it_is(api, flags.name)]
    masker.learn(item for pair in pairs for item in pair if item)
    operators, resources = find_operators(api), [stored for _, stored in pairs]
    if not operators.all and not flags.env:
        message = "No operator's Deployment was found, so its images and proxies are taken to be the defaults"
        ground.warnings.append(warning("OperatorNotFound", message))
    if left_out := operators.left_out(resources):
        ground.warnings.append(warning("OperatorNotFound", left_out))

    def environment_of(resource: Object) -> Environment:
        serving = operators.serving(resource)
        return Environment((serving[0].variables if serving else {}) | dict(flags.env))

    stage = Stage(ground, inputs.companions_in(api.namespace))
    findings = rehearse(resources, stage, environment_of)
    # The operator may label a resource too, which belongs with the user's own change to it.
    own = [
        Effect(live, stage.effects.pop(key_of(stored), Effect(None, stored)).after) for live, stored in pairs
    ]
    return [*own, *stage.effects.values()], [*ground.warnings, *findings]


def _as_it_is(api: Api, name: str | None) -> list[Object]:
    awx = find_awx(api, name)
    return [awx, *belonging_to(api, "AWXMeshIngress", awx)]


def _show(differences: list[Difference], findings: list[Finding], *, summary: bool) -> None:
    console = output.console()
    if differences and not summary:
        lines = "".join(item.diff for item in differences).splitlines()
        coloured = (Text(line, _COLOURS.get(line[:1], "")) for line in lines)
        console.print(Text("\n").join(coloured), end="\n\n", soft_wrap=True)
    for item in differences:
        print(f"{item.action:8}{item.kind} {item.name}{'  (its pods restart)' if item.restarts else ''}")
    for finding in findings:
        print(f"{finding.severity}: {finding.reason}: {finding.message}")
    if any(finding.severity == "stalled" for finding in findings):
        print("The operator would stall there, so later changes are not shown.")
    elif differences:
        restarting = ", ".join(item.name for item in differences if item.restarts)
        pods = f"The pods of {restarting} would restart" if restarting else "No pod would restart"
        print(f"{output.counted(len(differences), 'object')} would change. {pods}.")
    else:
        print("Nothing would change.")
