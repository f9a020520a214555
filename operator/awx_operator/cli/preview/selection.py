"""Which of the files' resources can be rehearsed."""

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError
from awx_operator.cli.preview.rehearsal import PLANS
from awx_operator.core.objects import Object


def playable(resources: list[Object], namespace: str) -> list[Object]:
    chosen = [item for item in resources if item["kind"] in PLANS]
    if not chosen:
        raise CommandError(f"the files hold no {' or '.join(PLANS)}")
    if not all(item["metadata"].get("name") for item in chosen):
        raise CommandError("objects are named after their resource, so it needs metadata.name")
    if others := sorted({item["kind"] for item in resources} - PLANS.keys()):
        output.remark(f"note: {', '.join(others)} left out; only {' and '.join(PLANS)} are previewed")
    given = ("name", "labels", "annotations")
    return [
        {key: item[key] for key in ("apiVersion", "kind")}
        | {
            "metadata": {key: item["metadata"][key] for key in given if item["metadata"].get(key)}
            | {"namespace": namespace}
        }
        | {"spec": item.get("spec") or {}}
        for item in chosen
    ]
