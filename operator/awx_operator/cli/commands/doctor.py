"""`awx-operator doctor`."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.table import Table
from rich.text import Text

from ansible_operator.base.build import VERSION
from awx_operator.cli import output
from awx_operator.cli.doctor.bundle import Bundle
from awx_operator.cli.doctor.capacity import check_capacity, check_quota
from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.cli.doctor.crds import check_crds
from awx_operator.cli.doctor.installation import check_namespace, check_operator, check_resources
from awx_operator.cli.doctor.permissions import check_permissions
from awx_operator.cli.doctor.storage import check_storage
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.files.inputs import read_inputs
from awx_operator.cli.live.api import Refused, connect
from awx_operator.cli.live.instances import learn_secrets
from awx_operator.cli.masking import Masker
from awx_operator.cli.preview.selection import playable
from awx_operator.core.objects import Object

_CHECKS: dict[str, Callable[[Subject], Iterator[Result]]] = {
    "Namespace": check_namespace,
    "CRDs": check_crds,
    "Operator": check_operator,
    "Permissions": check_permissions,
    "Storage": check_storage,
    "Capacity": check_capacity,
    "Quota": check_quota,
    "Resources": check_resources,
}
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


def run(flags: argparse.Namespace) -> Exit:
    if flags.bundle and Path(flags.bundle).exists():
        raise CommandError(f"{flags.bundle} exists; remove it, or give --bundle another name")
    masker = Masker()
    inputs = read_inputs(flags.files, masker)
    if inputs.report_errors():
        return Exit.ERROR
    with connect(flags, inputs.namespace(flags.namespace)) as api:
        version = api.call("GET", "/version").get("gitVersion")
        resources = playable(inputs.resources, api.namespace) if inputs.resources else []
        subject = Subject(api, resources, inputs.companions_in(api.namespace))
        learn_secrets(api, masker)
        checks = [{"check": "Cluster", "level": "ok", "message": f"Kubernetes {version} at {api.server}"}]
        checks += [
            {"check": name, "level": result.level, "message": masker.text(result.message)}
            for name, check in _CHECKS.items()
            for result in _results(check, subject, masker)
        ]
        healthy = all(check["level"] != "failed" for check in checks)
        answer = {"version": VERSION, "healthy": healthy, "checks": checks}
        if flags.output == "json":
            output.print_json(answer)
        else:
            _show(checks)
        if flags.bundle:
            _write(Bundle(subject, masker), flags.bundle, answer)
    return Exit.OK if healthy else Exit.PROBLEM


def _results(
    check: Callable[[Subject], Iterator[Result]], subject: Subject, masker: Masker
) -> Iterator[Result]:
    try:
        if check is check_resources:  # whose messages may quote their specs
            masker.learn(subject.instances)
        yield from check(subject)
    except Refused as error:
        if not error.is_forbidden:
            raise
        yield Result("skipped", str(error).rpartition("is forbidden: ")[2])


def _show(checks: list[dict[str, str]]) -> None:
    console = output.console()
    table = Table.grid(padding=(0, 2))
    for check in checks:
        table.add_row(
            Text(check["level"], _COLOURS[check["level"]]),
            check["check"],
            Text(check["message"], overflow="fold"),
        )
    if console.is_terminal:
        console.print(table)
    else:  # without the padding at the ends of lines
        print(*(f"{item['level']:9}{item['check']:13}{item['message']}" for item in checks), sep="\n")


def _write(bundle: Bundle, path: str, answer: Object) -> None:
    count = bundle.write(path, answer)
    gaps = f"; omitted.txt lists {len(bundle.omissions)} that could not be read" if bundle.omissions else ""
    output.remark(
        f"Wrote {count} files to {path}{gaps}. Secret values are masked; look through it before sharing."
    )
