"""The well-known ways to spoil a dump with pg_dump_suffix. The Job finds the others; see dump-options.sh."""

import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

# Rows all over AWX's schema refer to these.
_ESSENTIAL_TABLES = ("main_job", "main_unifiedjob", "main_host", "django_migrations")
_EXCLUDING = ("--exclude-table-data", "--exclude-table", "-T")


def restorable(text: str) -> str:
    for pattern in _excluded(shlex.split(text)):
        for table in _ESSENTIAL_TABLES:
            if fnmatchcase(table, pattern.lower().removeprefix("public.")):
                raise ValueError(
                    f"{pattern[:80]!r} leaves out {table}, so the dump cannot be restored. To leave job "
                    "output out, give --exclude-table-data 'main_jobevent*'"
                )
    return text


def _excluded(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        option, _, value = word.partition("=")
        if option in _EXCLUDING:
            yield value or following
        elif word.startswith("-T"):
            yield word.removeprefix("-T")
