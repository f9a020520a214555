"""`awx-operator backups`. A pod reads the claim or bucket, since only the cluster may be able to reach it."""

import argparse
import uuid
from contextlib import suppress
from dataclasses import asdict

from rich.filesize import decimal

from awx_operator.archive.listing import Listed, backups_in
from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import Api, Refused, connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.live.polling import poll
from awx_operator.cli.operations.request import request
from awx_operator.core.findings import Stalled, waiting
from awx_operator.core.objects import Object, name_of, secret_values
from awx_operator.diagnosis.workloads import Diagnosis, without_advice
from awx_operator.manifests.inputs import Inputs, Secret
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.names import Names
from awx_operator.manifests.operation_jobs import OperationJobs
from awx_operator.manifests.operation_pods import Place
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.drill import DrillSpec
from awx_operator.spec.environment import Environment
from awx_operator.spec.parse import parse_spec

_MOST_LINES = 10**6


def run(flags: argparse.Namespace) -> Exit:
    if flags.claim and flags.s3:
        raise CommandError("give --claim or --s3, not both")
    with connect(flags) as api:
        flags.name = f"list-backups-{uuid.uuid4().hex[:5]}"
        flags.claim = flags.claim or (None if flags.s3 else Names(name_of(find_awx(api, None))).backup_claim)
        jobs = api.served("Job")
        job = api.call("POST", jobs.path(api.namespace), _job(api, flags), fieldManager="awx-operator")
        try:
            return _show(api, job, flags)
        finally:
            with suppress(Refused):  # It then goes by its time to live.
                api.call("DELETE", jobs.key(api.namespace, name_of(job)).path, propagationPolicy="Background")


def _job(api: Api, flags: argparse.Namespace) -> Object:
    resource = request("AWXDrill", "awx", flags)
    resource["metadata"]["namespace"] = api.namespace
    spec = parse_spec(DrillSpec, resource)[0]
    s3 = spec.bucket
    place = Place(s3=s3) if s3 else Place(claim=spec.backup_pvc, encryption_secret=spec.encryption_secret)
    needed = [("PersistentVolumeClaim", place.claim), ("Secret", place.keys), ("Secret", s3 and s3.secret)]
    for kind, name in needed:
        if name and not api.get(kind, name):
            raise CommandError(f"there is no {kind} {name} in namespace {api.namespace}")
    login = api.get("Secret", s3.secret) if s3 and s3.secret else None
    parts = OperationJobs(
        _model(api),
        Inputs.unknown(),
        flags.name,
        flags.name,
        spec,
        {},
        Secret(name_of(login), secret_values(login)) if login else None,
        may_regroup=lambda _: False,
    )
    job = parts.listing(place)
    job["spec"] |= {"backoffLimit": 0, "ttlSecondsAfterFinished": 300, "activeDeadlineSeconds": 3600}
    return job


def _model(api: Api) -> Instance:
    """An AWX of the namespace, if there is one, tells where pods may run and with which pull Secrets."""
    spec = AWXSpec()
    for awx in api.select("AWX")[:1]:
        with suppress(Stalled):
            spec = parse_spec(AWXSpec, awx)[0]
    return Instance("list-backups", spec, Environment({}), openshift="route.openshift.io" in api.api_groups())


def _show(api: Api, created: Object, flags: argparse.Namespace) -> Exit:
    diagnosis = Diagnosis(api, api.namespace)
    for job in poll(lambda: api.get("Job", name_of(created)) or created, 0.5, flags.timeout):
        if diagnosis.has_done_its_work(job):
            _print(backups_in(api.log(diagnosis.pods(job)[0], "list", _MOST_LINES)), flags.output)
            return Exit.OK
        for finding in diagnosis.job(job, waiting("Listing", "")):
            if finding.severity == "stalled":
                output.remark(f"{finding.reason}: {without_advice(finding)}")
                return Exit.PROBLEM
    output.remark("The pod that lists the backups has not ended; try a longer --timeout")
    return Exit.PENDING


def _print(found: list[Listed], form: str) -> None:
    if form == "json":
        output.print_json(list(map(asdict, found)))
        return
    if not found:
        output.remark("There is no backup there")
        return
    rows = [("FOLDER", "AWX", "VERSION", "SIZE", "SEALED", "PROJECTS", "PROBLEM")]
    for item in found:
        marks = ("yes" if item.sealed else "no", "yes" if item.projects else "no")
        rows.append(
            (item.folder, item.awx or "-", item.version or "-", decimal(item.bytes), *marks, item.problem)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("   ".join(map(str.ljust, row, widths)).rstrip())
