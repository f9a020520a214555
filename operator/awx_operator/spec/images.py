"""Images that are given in two fields, which are joined with a colon."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_PAIRS = ("image", "redis_image", "postgres_image", "init_container_image")
_TAG = r"\w[\w.-]{0,127}"
_DIGEST_LENGTHS = {"sha256": 64, "sha384": 96, "sha512": 128}


def pair_problems(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The field to change and why, for each pair that does not join into an image's name."""
    for field in _PAIRS:
        repository, version = fields.get(field), fields.get(f"{field}_version")
        if repository and version and isinstance(repository, str) and isinstance(version, str):
            yield from _problems(field, repository.strip(), version.strip())


def _problems(field: str, repository: str, version: str) -> Iterator[tuple[str, str]]:
    version_field = f"{field}_version"
    name, pinned, algorithm = repository.partition("@")
    if pinned and algorithm not in _DIGEST_LENGTHS:
        yield field, f"already has a digest; end it with `@sha256`, and put the rest in {version_field}"
    elif pinned and not _is_digest(f"{algorithm}:{version}"):
        digits = _DIGEST_LENGTHS[algorithm]
        yield version_field, f"must be a digest's {digits} hex digits, as {field} ends with `@{algorithm}`"
    elif not pinned and ":" in name.rpartition("/")[2]:  # an earlier colon is a registry's port
        yield field, f"already has a tag, and {version_field} would add another; give it there only"
    elif not pinned and not _is_tag(version):
        cure = f"for a digest, end {field} with `@sha256` and give only the hex digits here"
        yield version_field, f"must be a tag, of letters, digits and `_.-`; {cure}"


def _is_tag(version: str) -> bool:
    """It may be pinned, as in `24.6.1@sha256:...`."""
    tag, pinned, digest = version.partition("@")
    return bool(re.fullmatch(_TAG, tag, re.ASCII)) and (not pinned or _is_digest(digest))


def _is_digest(text: str) -> bool:
    algorithm, _, digits = text.partition(":")
    return len(digits) == _DIGEST_LENGTHS.get(algorithm) and bool(re.fullmatch("[0-9a-f]+", digits))
