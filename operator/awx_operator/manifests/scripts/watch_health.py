"""Keeps saying whether AWX can work, until its input ends. The operator runs it in a pod of AWX.

Arguments: the file with AWX's connection, and the seconds between two looks. A trouble is told once it
has lasted; only a first look tells it at once, as `unsure`.
"""

import json
import os
import re
import runpy
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

try:
    import psycopg
except ImportError:  # before AWX 22.5
    import psycopg2 as psycopg

CREDENTIALS, PAUSE = sys.argv[1], float(sys.argv[2])
LASTING, SLOWEST_ANSWER = 3 * PAUSE, max(int(PAUSE * 0.8), 2)
# Should the end of its input never arrive.
LIFETIME = 3600
# Three missed heartbeats.
SILENCE = 180
NO_TABLE = "42P01"
# A lock or a load makes a statement slow, and an older AWX lacks a column. Neither tells anything.
NO_NEWS = ("57014", "42703")

SERVER = "select current_setting('server_version_num')::int / 10000, current_setting('transaction_read_only')"
INSTANCES = """
    select hostname, enabled, node_state = 'ready' and capacity > 0, extract(epoch from last_seen), errors
    from main_instance where node_type in ('control', 'hybrid') order by last_seen desc nulls last"""


def lacks_dispatcher() -> bool:
    """In this container. The database would show that only after minutes."""
    config = Path(os.environ.get("SUPERVISOR_CONFIG_PATH", "/nonexistent"))
    if not config.is_file() or "run_dispatcher" not in config.read_text():
        return False
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if b"run_dispatcher" in (process / "cmdline").read_bytes().split(b"\0"):
                return False
    return True


def why_no_capacity(instances: list[tuple[Any, ...]]) -> dict[str, str]:
    causes = []
    for host, is_enabled, has_capacity, seen, errors in instances:
        if not is_enabled:
            causes.append(f"instance {host} is disabled in AWX")
        elif host == socket.gethostname() and lacks_dispatcher():
            causes.append(f"the dispatcher of {host} does not run")
        elif not has_capacity:
            causes.append(f"instance {host} has no capacity{f' ({errors[:200]})' if errors else ''}")
        elif time.time() - float(seen or 0) > SILENCE:
            causes.append(f"instance {host} has sent no heartbeat for {SILENCE // 60} minutes")
        else:
            return {}
    return {"capacity": "; ".join(causes[:3]) or "no task pod has registered with AWX"}


def ask() -> dict[str, Any]:
    given = runpy.run_path(CREDENTIALS)["DATABASES"]["default"]
    login = {name.lower(): given[name] for name in ("HOST", "PORT", "USER", "PASSWORD")}
    options = {"application_name": "awx-operator", "connect_timeout": SLOWEST_ANSWER}
    try:
        with closing(
            psycopg.connect(dbname=given["NAME"], **login, **options | given.get("OPTIONS", {}))
        ) as link:
            cursor = link.cursor()
            cursor.execute(f"set local statement_timeout = {SLOWEST_ANSWER * 500}")
            cursor.execute(SERVER)
            server, read_only = cursor.fetchone()
            if read_only == "on":
                return {"database": "the server accepts no writes, as a standby does"}
            cursor.execute(INSTANCES)
            instances = cursor.fetchall()
            link.rollback()
            return {"server": server, **why_no_capacity(instances)}
    except psycopg.Error as error:
        code = getattr(error, "sqlstate", "") or getattr(error, "pgcode", "")
        words = "AWX's tables are gone" if code == NO_TABLE else str(error).partition("\n")[0]
        return {} if code in NO_NEWS else {"database": re.sub(r"\s+", " ", words)[:1000]}


def look() -> dict[str, Any]:
    """No time-out of libpq's covers a name server, or a database that freezes in the middle of an answer."""
    answers: list[dict[str, Any]] = []
    asking = threading.Thread(target=lambda: answers.append(ask()), daemon=True)
    asking.start()
    asking.join(SLOWEST_ANSWER + 1)
    if asking.is_alive():
        return {"database": "it does not answer"}
    return answers[0] if answers else {}


def is_bad(answer: dict[str, Any]) -> bool:
    return "database" in answer or "capacity" in answer


def watch() -> None:
    told: dict[str, Any] = {}
    answer, was_well = told, time.monotonic()
    printed, printed_at = told, -float("inf")
    while True:
        before, answer = answer, look()
        if not is_bad(answer):
            told, was_well = answer or ({} if is_bad(told) else told), time.monotonic()
        elif not told:
            told = answer | {"unsure": True}
        # Words that differ from look to look would start run after run.
        elif time.monotonic() - was_well > LASTING and (answer == before or not is_bad(told)):
            told = answer
        if told != printed or time.monotonic() - printed_at > LASTING:
            print(json.dumps(told, sort_keys=True), flush=True)
            printed, printed_at = told, time.monotonic()
        time.sleep(PAUSE / 2 if is_bad(answer) else PAUSE)


threading.Thread(target=watch, daemon=True).start()
reading = threading.Thread(target=lambda: os.read(0, 1), daemon=True)
reading.start()
reading.join(LIFETIME)
os._exit(0)
