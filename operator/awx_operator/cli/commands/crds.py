"""`awx-operator crds`. The chart runs it before an upgrade, since Helm never updates a CRD."""

import argparse
import time

from awx_operator.cli import output
from awx_operator.cli.doctor.crds import is_newer
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import Api, connect
from awx_operator.core.objects import Object, condition, name_of
from awx_operator.spec.crd import KINDS, definition

_PATH = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_PATIENCE = 60


def run(flags: argparse.Namespace) -> Exit:
    definitions = [definition(kind) for kind in KINDS]
    if not flags.apply:
        print(*(f"---\n{output.as_yaml(item)}" for item in definitions), sep="", end="")
        return Exit.OK
    with connect(flags) as api:
        for item in definitions:
            print(f"{name_of(item)}: {_apply(api, item)}", flush=True)
    return Exit.OK


def _apply(api: Api, wanted: Object) -> str:
    path = f"{_PATH}/{name_of(wanted)}"
    live = api.find(path)
    # Installations share the CRDs, and an older one would take away the fields that a newer one uses.
    if live and is_newer(live, wanted):
        return "left alone, because a newer operator installed it"
    # Helm 4 applies crds/ at each install, and would be in conflict with any other manager.
    now = api.call("PATCH", path, wanted, "application/apply-patch+yaml", fieldManager="helm", force="true")
    deadline = time.monotonic() + _PATIENCE
    while not condition(now, "Established"):
        if time.monotonic() > deadline:
            raise CommandError(f"the API server does not serve {name_of(wanted)}; read that CRD's conditions")
        time.sleep(0.1)
        now = api.call("GET", path)
    if not live:
        return "created"
    return "unchanged" if live["spec"] == now["spec"] else "updated"
