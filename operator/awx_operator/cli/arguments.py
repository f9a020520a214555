"""The administrators' commands: their flags and their help. Nothing heavy is imported here."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from awx_operator.cli import flags
from awx_operator.cli.launch import launch

if TYPE_CHECKING:
    from ansible_operator.cli import Commands


_EXITS_OF_A_CHANGE = "0 done, 1 a person must act or declined, 2 an error, 3 still at work at --timeout"


def add_commands(parser: argparse.ArgumentParser, commands: "Commands") -> None:
    parser.epilog = "Each command's --help has examples and exit codes."
    for add in (_validate, _render, _diff, _status, _doctor, _backup, _backups, _drill, _restore):
        add(commands)
    for add in (_upgrade, _rollback, _hold, _release, _rotate, _crds, _completion):
        add(commands)


def command_first(words: list[str]) -> list[str]:
    """`-n awx status` means `status -n awx`."""
    place = 0
    while place < len(words) and words[place].startswith(flags.CLUSTER_FLAGS):
        place += 2 if words[place] in flags.CLUSTER_FLAGS else 1
    return [*words[place : place + 1], *words[:place], *words[place + 1 :]]


def _command(
    commands: "Commands", name: str, summary: str, examples: dict[str, str], exits: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    shown = "\n\n".join(f"  # {what}\n  {parser.prog} {words}" for what, words in examples.items())
    parser.epilog = f"examples:\n{shown}\n\nexit codes:\n  {exits}"
    parser.set_defaults(command=partial(launch, name))
    return parser


def _validate(commands: "Commands") -> None:
    parser = _command(
        commands,
        "validate",
        "check resources in files, without a cluster",
        {
            "One file": "-f awx.yaml",
            "A folder, in CI: warnings fail too": "--strict -f deploy/",
            "A kustomization": "-k base",
        },
        "0 valid, 1 not valid, 2 a file cannot be opened",
    )
    flags.add_files(parser)
    parser.add_argument("--strict", action="store_true", help="count warnings as errors")
    flags.add_output(parser)


def _render(commands: "Commands") -> None:
    parser = _command(
        commands,
        "render",
        "print the objects that the operator would apply, without a cluster",
        {
            "Every object, with secret values masked": "-f awx.yaml",
            "With a mirror's image": "-f awx.yaml --env RELATED_IMAGE_AWX=registry.example.org/awx:24.6.1",
        },
        "0 printed, 1 the operator would refuse the input, 2 a file cannot be opened",
    )
    flags.add_files(parser)
    parser.add_argument(
        "-n", "--namespace", metavar="NAME", type=flags.object_name, help="default: the file's"
    )
    parser.add_argument("--openshift", action="store_true", help="as on OpenShift; a Route implies it")
    flags.add_environment(parser)
    flags.add_output(parser, "yaml")


def _diff(commands: "Commands") -> None:
    parser = _command(
        commands,
        "diff",
        "show what the operator would change, and which pods would restart",
        {
            "Before applying an edited file": "-f awx.yaml -n awx",
            "Before switching from upstream's operator": "awx-demo -n awx --summary",
        },
        "0 no changes, 1 changes, 2 the operator would stall, or an error",
    )
    parser.add_argument(
        "name", nargs="?", type=flags.object_name, help="an AWX as it is now, in place of files"
    )
    flags.add_files(parser)
    parser.add_argument("--summary", action="store_true", help="name the objects, without their differences")
    flags.add_environment(parser)
    flags.add_output(parser)
    flags.add_cluster(parser)


def _status(commands: "Commands") -> None:
    parser = _command(
        commands,
        "status",
        "show an instance, the cause of any trouble, its last run and its last backup",
        {"The only AWX in a namespace": "-n awx", "Follow an upgrade": "awx-demo -n awx --watch"},
        "0 ready, 1 a person must act, 2 an error, 3 not ready yet",
    )
    parser.add_argument("name", nargs="?", type=flags.object_name, help="default: the namespace's only AWX")
    parser.add_argument("-w", "--watch", action="store_true", help="show each change, until Ctrl-C")
    flags.add_timeout(parser, "stop watching after this long")
    parser.add_argument(
        "--operator-log", metavar="FILE", help="take the last run from this log, not the pod's"
    )
    flags.add_output(parser)
    flags.add_cluster(parser)


def _doctor(commands: "Commands") -> None:
    parser = _command(
        commands,
        "doctor",
        "check a cluster, before or after the install",
        {
            "Is there storage and room for this AWX?": "-n awx -f awx.yaml",
            "Write an archive for a bug report": "-n awx --bundle support.tar.gz",
        },
        "0 no check failed, 1 a check failed, 2 an error",
    )
    flags.add_files(parser)
    parser.add_argument(
        "--bundle",
        metavar="FILE",
        nargs="?",
        const="awx-support.tar.gz",
        help="also write a redacted support archive (default: %(const)s)",
    )
    flags.add_output(parser)
    flags.add_cluster(parser)


def _backup(commands: "Commands") -> None:
    parser = _command(
        commands,
        "backup",
        "back an instance up, and follow the work",
        {
            "To the instance's backup claim, checked afterwards": "awx-demo -n awx --verify",
            "With a copy in a bucket": "awx-demo -n awx --s3 s3://backups/awx --s3-secret s3-key "
            "--encryption-secret backup-key",
        },
        "0 done, 1 a person must act, 2 an error, 3 still at work at --timeout",
    )
    parser.add_argument("awx", metavar="AWX", nargs="?", type=flags.object_name, help="default: the only one")
    parser.add_argument("--claim", metavar="NAME", help="an existing claim to write to")
    parser.add_argument("--verify", action="store_true", help="check that the dump can be restored")
    flags.add_operation(parser)


def _backups(commands: "Commands") -> None:
    parser = _command(
        commands,
        "backups",
        "list the backups on a claim or in a bucket; it needs no operator and no AWXBackup",
        {
            "On a claim": "-n awx --claim awx-demo-backup-claim",
            "In a bucket": "-n awx --s3 s3://backups/awx --s3-secret s3-key --encryption-secret backup-key",
        },
        "0 listed, 1 the claim or bucket cannot be read, 2 an error, 3 no answer at --timeout",
    )
    parser.add_argument("--claim", metavar="NAME", help="default: that of the namespace's only AWX")
    flags.add_fields(parser, "another field of an AWXDrill that says how to reach them, such as s3.image")
    parser.add_argument(
        "--timeout", metavar="TIME", type=flags.duration, default="5m", help="default: %(default)s"
    )
    flags.add_output(parser)
    flags.add_place(parser)


def _drill(commands: "Commands") -> None:
    parser = _command(
        commands,
        "drill",
        "prove that a backup starts an AWX, on a scratch database, and follow the work",
        {
            "The newest good backup": "awx-demo -n awx",
            "A folder in a bucket": "awx-demo -n awx --s3 s3://backups/awx --s3-secret s3-key "
            "--directory FOLDER",
        },
        "0 passed, 1 failed or a person must act, 2 an error, 3 still at work at --timeout",
    )
    parser.add_argument("awx", metavar="AWX", nargs="?", type=flags.object_name, help="default: the only one")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--from-backup", metavar="NAME", type=flags.object_name, help="an AWXBackup")
    source.add_argument("--directory", metavar="FOLDER", help="a backup's folder, with --claim or --s3")
    parser.add_argument("--claim", metavar="NAME", help="the claim that holds that folder")
    flags.add_operation(parser)


def _restore(commands: "Commands") -> None:
    parser = _command(
        commands,
        "restore",
        "restore a backup into a new or an existing instance, and follow the work",
        {
            "Into a new instance": "awx-copy -n awx --from-backup nightly",
            "Over an existing one, without being asked": "awx-demo -n awx --from-backup nightly --yes",
            "From a folder on a claim": "awx-demo -n awx --claim backups --directory /backups/FOLDER",
        },
        _EXITS_OF_A_CHANGE,
    )
    parser.add_argument(
        "awx", metavar="AWX", type=flags.object_name, help="the instance to make or overwrite"
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--from-backup", metavar="NAME", type=flags.object_name, help="an AWXBackup")
    source.add_argument("--directory", metavar="FOLDER", help="a backup's folder, with --claim or --s3")
    parser.add_argument("--claim", metavar="NAME", help="the claim that holds that folder")
    parser.add_argument("-y", "--yes", action="store_true", help="overwrite existing data without asking")
    flags.add_operation(parser)


def _upgrade(commands: "Commands") -> None:
    parser = _command(
        commands,
        "upgrade",
        "upgrade AWX, with a backup and a roll-back if it fails, and follow the phases",
        {
            "To a version": "awx-demo -n awx --to 24.6.1",
            "Only the plan": "-n awx --to 24.6.1 --dry-run",
            "Try it on the newest backup, and change nothing": "-n awx --to 24.6.1 --rehearse",
        },
        _EXITS_OF_A_CHANGE,
    )
    parser.add_argument("--to", metavar="VERSION", required=True, help="the new image's tag")
    parser.add_argument("--image", metavar="REPOSITORY", help="default: the one in use")
    parser.add_argument("--rehearse", action="store_true", help="only try it, on a scratch copy of a backup")
    parser.add_argument(
        "--from-backup",
        metavar="NAME",
        type=flags.object_name,
        help="to rehearse on (default: the newest good one)",
    )
    flags.add_change(parser, asks=True)


def _rollback(commands: "Commands") -> None:
    parser = _command(
        commands,
        "rollback",
        "go back to the version and the data from before the last upgrade",
        {"To the backup that the last upgrade made": "awx-demo -n awx"},
        _EXITS_OF_A_CHANGE,
    )
    parser.add_argument("--from-backup", metavar="NAME", type=flags.object_name, help="another AWXBackup")
    flags.add_change(parser, asks=True)


def _hold(commands: "Commands") -> None:
    parser = _command(
        commands,
        "hold",
        "keep an instance from starting jobs; those that run may end",
        {"Every job": "awx-demo -n awx", "Only those of schedules": "awx-demo -n awx --schedules"},
        _EXITS_OF_A_CHANGE,
    )
    parser.add_argument("--schedules", action="store_true", help="let people go on starting jobs")
    flags.add_change(parser, asks=False)


def _release(commands: "Commands") -> None:
    parser = _command(
        commands,
        "release",
        "end a hold, or make a restored copy live",
        {"Let jobs and schedules run": "awx-demo -n awx"},
        _EXITS_OF_A_CHANGE,
    )
    flags.add_change(parser, asks=False)


def _rotate(commands: "Commands") -> None:
    parser = _command(
        commands,
        "rotate",
        "change the admin's password, the managed database's password, or the secret key",
        {
            "The admin's password": "admin-password awx-demo -n awx",
            "To a secret key of your own": "secret-key awx-demo -n awx --secret new-key",
        },
        _EXITS_OF_A_CHANGE,
    )
    parser.add_argument("what", choices=["admin-password", "database-password", "secret-key"])
    parser.add_argument("--secret", metavar="NAME", type=flags.object_name, help="a Secret with the new key")
    flags.add_change(parser, asks=True)


def _crds(commands: "Commands") -> None:
    parser = _command(
        commands,
        "crds",
        "print this version's CRDs, or bring the cluster's up to date",
        {"Save them": "> crds.yaml", "Create or update them; none is ever deleted": "--apply"},
        "0 done, 2 an error",
    )
    parser.add_argument("--apply", action="store_true", help="write them to the cluster")
    flags.add_cluster(parser)


def _completion(commands: "Commands") -> None:
    parser = _command(
        commands,
        "completion",
        "print the script with which a shell completes awx-operator's commands and flags",
        {"For every new bash": "bash > ~/.local/share/bash-completion/completions/awx-operator"},
        "0 printed, 2 an error",
    )
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])
