"""A report, drawn as a tree."""

import sys

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text
from rich.tree import Tree

from awx_operator.cli import output
from awx_operator.core.objects import Object

_MARKS = {"Ready": ("✓", "green"), "Reconciling": ("…", "yellow"), "Stalled": ("✗", "red")}


def draw(report: Object) -> Tree:
    title = f"AWX {report['namespace']}/{report['name']}"
    why = "" if report["state"] == "Ready" else report["reason"]
    postgres = report["postgresVersion"] and f"PostgreSQL {report['postgresVersion']}"
    summary = _joined(report["state"], why, report["version"], postgres, report["URL"])
    tree = Tree(_line(report["state"], title, summary, why and report["message"]), guide_style="dim")
    if report["held"]:
        tree.add(Text(f"Held: {report['held']}", "yellow"))
    for warning in report["warnings"]:
        tree.add(Text(f"! {warning}", "yellow"))
    for part in report["objects"]:
        _add_part(tree, part, said=report["message"])
    if report["adminPasswordSecret"]:
        tree.add(Text(f"Login: {report['adminUser']}, password in Secret {report['adminPasswordSecret']}"))
    _add_backups(tree, report)
    _add_run(tree, report["lastRun"])
    return tree


def backup_facts(status: Object) -> str:
    place = (
        status.get("backupDirectory") and f"{status['backupDirectory']} on claim {status.get('backupClaim')}"
    )
    size = "sizeBytes" in status and output.size(status["sizeBytes"])
    return _joined(size, status.get("verified") and "verified", place, status.get("s3URL"))


def _joined(*facts: object) -> str:
    return ", ".join(str(fact) for fact in facts if fact)


def _line(state: str, title: str, summary: str, cause: str = "") -> RenderableType:
    mark, colour = _MARKS[state]
    if not sys.stdout.encoding.lower().startswith("utf"):
        mark = f"[{state}]"
    line = Text.assemble((mark, colour), " ", (title, "bold"), f"  {summary}")
    return Group(line, Padding.indent(Text(cause, colour), 2)) if cause else line


def _add_part(tree: Tree, part: Object, said: str) -> None:
    reason, _, message = part["cause"].partition(": ")
    summary, cause = (
        (_joined(part["summary"], reason), "")
        if message and message == said
        else (part["summary"], part["cause"])
    )
    branch = tree.add(_line(part["state"], f"{part['kind']} {part['name']}", summary, cause))
    for inner in part["parts"]:
        _add_part(branch, inner, said)


def _add_backups(tree: Tree, report: Object) -> None:
    if last := report["lastBackup"]:
        when = output.ago(last.get("completionTime") or last["created"])
        tree.add(Text(f"Last backup: {_joined(last['name'], when, backup_facts(last))}"))
    else:
        tree.add(Text("Last backup: none"))
    for kind, key in (("AWXBackup", "unfinishedBackups"), ("AWXRestore", "unfinishedRestores")):
        for item in report[key]:
            summary = _joined(item["reason"], item.get("progress"))
            tree.add(_line(item["state"], f"{kind} {item['name']}", summary, item["message"]))
    for item in report["schedules"]:
        upcoming = (
            "suspended"
            if item.get("suspend")
            else f"next at {item.get('nextScheduleTime', 'an unknown time')}"
        )
        cause = item["message"] if item["state"] == "Stalled" else ""
        proof = item.get("lastProofTime") and f"last proven at {item['lastProofTime']}"
        tree.add(
            _line(
                item["state"],
                f"AWXBackupSchedule {item['name']}",
                _joined(item.get("schedule"), upcoming, proof),
                cause,
            )
        )


def _add_run(tree: Tree, run: Object) -> None:
    if "unavailable" in run:
        tree.add(Text(f"Last run: unknown, since {run['unavailable']}"))
        return
    outcome = run["outcome"] if run["seconds"] is None else f"{run['outcome']} after {run['seconds']:.2f}s"
    branch = tree.add(
        Text(f"Last run: {_joined(outcome, run['started'] and output.ago(run['started']))} ({run['cause']})")
    )
    for task in run["tasks"]:
        took = "" if task["seconds"] is None else f"{task['seconds']:.2f}s"
        colour = {"failed": "red", "changed": "yellow"}.get(task["result"], "")
        branch.add(Text.assemble(f"{took:>6} ", (f"{task['result']:8}", colour), task["name"]))
