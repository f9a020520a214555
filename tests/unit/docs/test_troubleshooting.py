"""The manual has a cause and a cure for each reason that the code can give, and for no other."""

import ast
import re

from support.paths import ROOT

REASON = re.compile(r"[A-Z][a-z]+(?:[A-Z][A-Za-z]+)*")
# A reason is the first or last text that these are given.
GIVERS = {"stalled", "Stalled", "waiting", "warning", "Failure", "findings", "_series_findings", "workload"}


def sources(suffix):
    files = (ROOT / "operator").rglob(f"*{suffix}")
    return [path.read_text() for path in files if not {"cli", "demo", "kube_sandbox"} & set(path.parts)]


def texts(*nodes):
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def in_python():
    """The reasons that are given outright, and every whole text that could be one."""
    given, possible = set(), set()
    for node in (node for source in sources(".py") for node in ast.walk(ast.parse(source))):
        possible.update(texts(node))
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func).replace("log.", "log_").rpartition(".")[2]
            given.update(
                texts(*node.args[-1:] if name == "workload" else node.args) if name in GIVERS else []
            )
            given.update(texts(*(word.value for word in node.keywords if word.arg == "reason")))
    return set(filter(REASON.fullmatch, given)), possible


def test_every_reason_has_an_entry_and_every_entry_a_reason():
    given, possible = in_python()
    given |= set(
        re.findall(
            r"\b(?:refuse |(?:echo|note_flaw) \")([A-Z][a-z]+[A-Z]\w+|Conflict)\b", "".join(sources(".sh"))
        )
    )
    possible |= set(re.findall(r"\[([A-Z]\w+)\]", "".join(sources(".py") + sources(".sh"))))
    page = (ROOT / "docs/how-to/troubleshooting.md").read_text()
    rows = [line.strip("|").split(" | ") for line in page.splitlines() if line.startswith("| `")]
    entries = {reason for row in rows for reason in re.findall(r"`(\w+)`", row[0])}
    assert given - entries == set()
    assert entries - given - possible == set()
    assert [row for row in rows if not all(len(cell.split()) > 1 for cell in row[1:])] == []
