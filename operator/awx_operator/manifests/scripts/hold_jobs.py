"""Keeps AWX from starting jobs for as long as this runs, and tells which jobs still do.

It runs in AWX's image, but loads only the connection: the settings may be the very mistake that is being
mended. The operator reads the last `State:` line, and the pod's probes look for the two marker files.
"""

import json
import os
import runpy
import signal
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

try:
    import psycopg
except ImportError:  # before AWX 22.5
    import psycopg2 as psycopg

UTC = timezone.utc  # noqa: UP017  (older images have Python 3.9)
# The task manager's and the periodic scheduler's. Each skips its turn while another session has its lock.
LOCKS = (1226251610, -756382330)
HOLDING, DRAINED = (Path(os.environ["MARKERS"], name) for name in ("holding", "drained"))
# A schedule that fell due before this was skipped on purpose, as under a hold.
SINCE = datetime.fromtimestamp(int(os.environ["SINCE"]), UTC) - timedelta(minutes=1)
# From then on jobs are held only if none runs.
PATIENT_UNTIL = int(os.environ["PATIENT_UNTIL"]) or float("inf")
# If this pod's node is lost, the server must end the session by itself.
SELF_ENDING = {
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "6",
    "idle_session_timeout": "90s",
}

# After a job has ended, its pod still saves its events and sends its notifications.
BUSY = """
    select id, name from main_unifiedjob where controller_node in (select hostname from main_instance) and (
        status in ('waiting', 'running') or finished > now() - interval '5 s'
        or finished > now() - interval '60 s' and (
            emitted_events > 0 and host_status_counts is null
            or exists (select from main_notification where status = 'pending' and created >= finished)))
    order by id"""
SERVING = """
    select hostname from main_instance
    where node_type in ('control', 'hybrid') and node_state = 'ready' and capacity > 0 order by 1"""

SCHEDULES = """
    select id, rrule, next_run from main_schedule
    where enabled and next_run > greatest((select max(schedule_last_run) from main_towerschedulestate), %s)"""
KEEP_DUE = """
    update main_schedule set next_run = %(due)s
    where (id, rrule) = (%(id)s, %(rule)s) and enabled and next_run is distinct from %(due)s"""


class Session:
    """The locks last as long as this does."""

    def __init__(self) -> None:
        given = runpy.run_path(os.environ["CREDENTIALS"])["DATABASES"]["default"]
        login = {name.lower(): given[name] for name in ("HOST", "PORT", "USER", "PASSWORD")}
        options = {"application_name": "awx-operator-hold", "connect_timeout": 10, "keepalives_idle": 10}
        self.connection = psycopg.connect(dbname=given["NAME"], **login, **options | given.get("OPTIONS", {}))
        self.connection.autocommit = True
        self.is_holding = False
        self.next_runs: dict[tuple[int, str], datetime] = {}
        self.last_start: float | None = None
        self.rows("set statement_timeout = 0")
        for name, value in SELF_ENDING.items():
            self.rows("select set_config(name, %s, false) from pg_settings where name = %s", [value, name])

    def rows(self, statement: str, values: Any = None) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            cursor.execute(statement, values)
            return list(cursor.fetchall()) if cursor.description else []

    def hold(self) -> None:
        self.rows("set lock_timeout = 0")
        for lock in LOCKS:
            self.rows("select pg_advisory_lock(%s::bigint)", [lock])
        ((started,),) = self.rows("select max(started) from main_unifiedjob")
        self.last_start = started.timestamp() if started else 0
        # In a deadlock with a migration, this must be the one that gives way.
        self.rows("set lock_timeout = 100")
        self.is_holding = True
        HOLDING.touch()

    def let_go(self) -> None:
        DRAINED.unlink(missing_ok=True)
        self.rows("select pg_advisory_unlock_all()")
        self.is_holding, self.next_runs = False, {}

    def keep_schedules_due(self) -> None:
        """A task pod that starts moves each schedule to its next time, and so drops the run that is due."""
        for number, rule, next_run in self.rows(SCHEDULES, [SINCE]):
            self.next_runs.setdefault((number, rule), next_run)
        for (number, rule), due in self.next_runs.items():
            if due <= datetime.now(UTC):
                self.rows(KEEP_DUE, {"id": number, "rule": rule, "due": due})

    def look(self) -> str:
        should_hold = time.time() < PATIENT_UNTIL or DRAINED.exists() or not self.rows(BUSY)
        if should_hold != self.is_holding:
            self.hold() if should_hold else self.let_go()
        busy, serving = self.rows(BUSY), self.rows(SERVING)
        if self.is_holding:
            self.keep_schedules_due()
        DRAINED.touch() if self.is_holding and not busy else DRAINED.unlink(missing_ok=True)
        jobs = [f"{number} ({name[:60]})" for number, name in busy[:5]]
        hosts = [name for (name,) in serving]
        return json.dumps({"jobs": jobs, "count": len(busy), "serving": hosts, "last_start": self.last_start})


def main() -> None:
    endings: list[object] = []
    signal.signal(signal.SIGTERM, lambda *given: endings.append(given))
    session, said, is_last = Session(), "", False
    while not is_last:
        is_last = bool(endings)
        try:
            state = session.look()
        except psycopg.OperationalError as error:
            if "55P03" not in (getattr(error, "sqlstate", ""), getattr(error, "pgcode", "")):
                DRAINED.unlink(missing_ok=True)
                raise
            state = said  # A migration has the table.
        if state != said:
            print(f"State: {state}", flush=True)
        said = state
        time.sleep(0 if is_last else 0.5)
    session.let_go()
    # Success would tell the operator that there is nothing to hold.
    raise SystemExit(143)


main()
