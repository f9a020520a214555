"""Flags that several commands share."""

import argparse
import re

from ansible_operator.base.durations import parse_duration
from awx_operator.cli.files.kustomize import Kustomization

# These may also stand before the command, as with kubectl.
CLUSTER_FLAGS = ("--kubeconfig", "--context", "--namespace", "-n", "--request-timeout")


def duration(text: str) -> float:
    """As kubectl reads one: a bare number is seconds."""
    try:
        return parse_duration(f"{text}s" if text.isdecimal() else text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("write NAME=VALUE")
    return name, value


def object_name(text: str) -> str:
    """Also takes `awx/NAME`, as `kubectl get -o name` prints it."""
    name = re.sub(r"^awx(backup)?s?(\.awx\.ansible\.com)?/", "", text)
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", name):
        raise argparse.ArgumentTypeError(f"{text[:80]!r} is not a name: lower-case letters, digits, - and .")
    return name


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-f",
        "--filename",
        dest="files",
        metavar="FILE",
        action="extend",
        nargs="+",
        default=[],
        help="YAML or JSON files, folders of them, or - for standard input",
    )
    parser.add_argument(
        "-k",
        "--kustomize",
        dest="files",
        metavar="FOLDER",
        type=Kustomization,
        action="append",
        help="a kustomization, which your kubectl or kustomize builds",
    )


def add_output(parser: argparse.ArgumentParser, default: str = "text") -> None:
    parser.add_argument(
        "-o", "--output", choices=[default, "json"], default=default, help="default: %(default)s"
    )


def add_environment(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--env",
        metavar="NAME=VALUE",
        type=assignment,
        action="append",
        default=[],
        help="a variable of the operator, such as RELATED_IMAGE_AWX; may be repeated",
    )


def add_cluster(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("cluster").add_argument
    add("--kubeconfig", metavar="FILE", help="default: $KUBECONFIG, then ~/.kube/config")
    add("--context", metavar="NAME", help="default: the kubeconfig's current context")
    add("-n", "--namespace", metavar="NAME", type=object_name, help="default: the context's namespace")
    add(
        "--request-timeout",
        metavar="TIME",
        type=duration,
        default="30s",
        help="the limit for one request; 0 is none (default: %(default)s)",
    )


def add_timeout(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--timeout", metavar="TIME", type=duration, default=0, help=f"{what} (default: never)"
    )


def add_change(parser: argparse.ArgumentParser, *, asks: bool) -> None:
    """What the commands that change an AWX have in common."""
    add = parser.add_argument
    add("awx", metavar="AWX", nargs="?", type=object_name, help="default: the only one")
    if asks:
        add("-y", "--yes", action="store_true", help="go ahead without asking")
        add("--dry-run", action="store_true", help="show the plan, and change nothing")
    add("--no-wait", action="store_true", help="return once the operator has been asked")
    add_timeout(parser, "stop following after this long; the work goes on")
    parser.set_defaults(output="text")
    add_cluster(parser)


def add_operation(parser: argparse.ArgumentParser) -> None:
    """What `backup`, `drill` and `restore` have in common."""
    add = parser.add_argument
    add("--name", type=object_name, help="of the new resource (default: the AWX's name and the time)")
    add_fields(parser, "any other field of its spec")
    add("--dry-run", action="store_true", help="print the resource, and do not create it")
    add("--no-wait", action="store_true", help="return once the resource is created")
    add_timeout(parser, "stop following after this long; the work goes on")
    add_output(parser)
    add_place(parser)


def add_fields(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--set",
        metavar="FIELD=VALUE",
        type=assignment,
        action="append",
        default=[],
        help=f"{what}, with dots for nested ones; may be repeated",
    )


def add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encryption-secret",
        metavar="NAME",
        help="the Secret with the key: for the bucket with --s3, else for the claim",
    )
    add = parser.add_argument_group("S3").add_argument
    add("--s3", metavar="s3://BUCKET/PREFIX", help="where the backups are kept")
    add("--s3-secret", metavar="NAME", help="the Secret with the access key")
    add("--s3-endpoint", metavar="URL", help="for a store other than Amazon's")
    add("--s3-region", metavar="NAME")
    add("--s3-encryption", choices=["none"], help="upload a backup readable")
    add_cluster(parser)
