"""The manual has an entry for each reason that the code can give, and for no other."""

import re

from support.paths import ROOT

GIVEN = re.compile(
    r'\b(?:stalled|Stalled|waiting|warning|Failure|findings)\(\s*"([A-Z]\w+)",'
    r'|\brefuse ([A-Z]\w+)|reason="(\w+)"'
)


def test_every_reason_has_an_entry():
    files = [path for path in (ROOT / "operator").rglob("*") if path.suffix in (".py", ".sh")]
    source = "".join(path.read_text() for path in files if not {"cli", "kube_sandbox"} & set(path.parts))
    given = {"".join(groups) for groups in GIVEN.findall(source)} - {"REASON", "Warning"}
    page = (ROOT / "docs/how-to/troubleshooting.md").read_text()
    first_cells = re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE)
    entries = set(re.findall(r"`(\w+)`", " ".join(first_cells)))
    assert len(given) > 40 and given - entries == set()
    assert {reason for reason in entries if reason not in source} == set()
