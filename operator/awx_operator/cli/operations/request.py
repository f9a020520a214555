"""The AWXBackup, AWXDrill or AWXRestore that the flags ask for."""

import argparse
from datetime import UTC, datetime
from typing import Any

from ansible_operator.apply.manifests import merge_patched
from awx_operator.cli import output
from awx_operator.cli.exits import CommandError
from awx_operator.cli.files.checks import KIND_NAMED, check
from awx_operator.cli.files.documents import Document
from awx_operator.cli.files.parsing import parse
from awx_operator.cli.files.problems import Unreadable
from awx_operator.cli.live.api import Api, Refused
from awx_operator.cli.live.operators import find_operators
from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.parts import shortened
from awx_operator.spec.crd import GROUP


def request(kind: str, awx: str, flags: argparse.Namespace, **fields: Any) -> Object:
    """Checked, since the API server would accept a misspelt field."""
    s3, keys = _s3(flags), present(encryption_secret=flags.encryption_secret)
    spec = present(backup_pvc=flags.claim, **fields) | ({"s3": s3 | keys} if s3 else keys)
    for path, text in flags.set:
        patch = _value(path, text)
        for part in reversed(path.split(".")):
            patch = {part: patch}
        spec = merge_patched(spec, patch)
    if spec.setdefault("deployment_name", awx) != awx:
        raise CommandError("--set deployment_name: name the AWX as the argument instead")
    version = f"{GROUP}/{KIND_NAMED[kind].version}"
    resource = manifest(
        kind, flags.name or dated_name(awx, kind.removeprefix("AWX").lower()), api_version=version, spec=spec
    )
    if errors := [problem for problem in check(Document("", resource)) if problem.is_error]:
        raise CommandError("; ".join(f"{error.field}: {error.message}" for error in errors))
    return resource


def dated_name(awx: str, word: str) -> str:
    return shortened(awx, f"-{word}-{datetime.now(UTC):%Y%m%d-%H%M%S}")


def in_its_shard(api: Api, resource: Object, backup: Object | None = None) -> Object:
    """Labelled for the shard of its AWX, or else of `backup`, as far as the user may see the operators."""
    try:
        operators = find_operators(api)
    except Refused as error:
        if not error.is_forbidden:
            raise
        return resource
    if not operators.are_shards:
        return resource
    model = api.get("AWX", resource["spec"]["deployment_name"]) or backup
    labels = operators.deciding_labels(model) if model else {}
    placed = resource | {"metadata": resource["metadata"] | present(labels=labels)}
    if left_out := operators.left_out([placed]):
        output.remark(f"warning: {left_out}")
    return placed


def _s3(flags: argparse.Namespace) -> Object:
    options = present(
        secret=flags.s3_secret,
        endpoint=flags.s3_endpoint,
        region=flags.s3_region,
        encryption=flags.s3_encryption,
    )
    if not flags.s3:
        if options:
            raise CommandError(f"--s3-{next(iter(options))} needs --s3")
        return {}
    if "://" in flags.s3.removeprefix("s3://"):
        raise CommandError("--s3 takes s3://BUCKET/PREFIX; give the server's URL with --s3-endpoint")
    bucket, _, prefix = flags.s3.removeprefix("s3://").partition("/")
    return {"bucket": bucket} | present(prefix=prefix.strip("/")) | options


def _value(path: str, text: str) -> Any:
    try:
        return next((parsed.value for parsed in parse(text.encode(errors="replace"))), "")
    except Unreadable as error:
        raise CommandError(f"--set {path}: {error}") from None
