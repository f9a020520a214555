"""Every relative link in the tracked Markdown files leads to a file, and to a heading if it names one."""

import re
import subprocess
from collections import Counter

from support.paths import ROOT

FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them: a repeated heading gets a number."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.+)", prose(page), re.MULTILINE):
        slug = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            yield link


def test_every_link_resolves():
    listing = subprocess.check_output(["git", "ls-files", "-z", "*.md"], cwd=ROOT, text=True)
    names = listing.rstrip("\0").split("\0")
    assert "docs/README.md" in names
    assert [f"{name}: {link}" for name in names for link in broken_links(ROOT / name)] == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# AWX's `spec`\n# Twice\n# Twice\n```sh\n# comment\n[code](absent.md)\n```\n"
        "[a](#awxs-spec) [b](page.md#twice-1) [c](https://example.org) [d](absent.md) [e](#comment)\n"
    )
    assert list(broken_links(page)) == ["absent.md", "#comment"]
