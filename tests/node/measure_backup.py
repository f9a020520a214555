"""The time and memory of a large backup and restore, beside the bare programs.

See docs/internals/performance.md.
"""

import os
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from node.volumes import shell_on

pytestmark = [pytest.mark.node, pytest.mark.timeout(3600)]

MEGABYTES = [int(size) for size in os.environ.get("MEGABYTES", "500 2000 5000").split()]
# AWX starts a partition of its job output every hour.
HOURS = int(os.environ.get("HOURS", "24"))
# The operator's own process, without the runs that come and go.
RESIDENT = "import psutil; print(psutil.Process(1).children()[0].memory_info().rss // 2**20)"
PROGRAMS = ("pg_dump", "pg_restore", "awk", "tee", "sha256sum")


def timed(work):
    start = time.monotonic()
    work()
    return time.monotonic() - start


def memory_of_jobs():
    """In MiB, of the programs through which the data flows."""
    total = 0
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss if process.info["name"] in PROGRAMS else 0
    return total // 2**20


def follow(title, resource):
    """Prints the seconds that each step took, and returns their sum."""
    steps, last, peaks = Counter(), time.monotonic(), {}
    deadline = last + 1200
    while True:
        status = resource.status
        ready = next((item for item in status.get("conditions", []) if item["type"] == "Ready"), {})
        if ready.get("status") == "True":
            break
        if last // 2 not in peaks:
            peaks[last // 2] = memory_of_jobs()
        time.sleep(0.25)
        before, last = last, time.monotonic()
        steps[ready.get("reason", "unseen")] += last - before
        assert last < deadline, status
    parts = ", ".join(f"{step} {spent:.1f}" for step, spent in steps.items())
    print(f"{title}: {steps.total():.1f} s, {max(peaks.values())} MiB: {parts}")
    return steps.total()


def test_measure(node, operator, awx):
    def there_and_back(name):
        backup = follow(f"{name} backup", awx.wait_until_settled().backup(name))
        return backup, follow(f"{name} restore", awx.restore(name, backup_name=name, backup_first=False))

    operator.install()
    awx.apply().wait_until_ready()
    there_and_back("empty")
    login = awx.secret("postgres-configuration")
    env = [f"PGHOST={login['host']}", f"PGUSER={login['username']}", f"PGPASSWORD={login['password']}"]
    for size, before in zip(MEGABYTES, [0, *MEGABYTES], strict=False):
        awx.wait_until_settled().add_rows(size - before, HOURS)
        awx.sql("vacuum")
        awx.kubectl("exec", awx.database_pod, "--", "psql", "-c", "checkpoint")
        print("database:", *awx.sql("select pg_database_size(current_database()) / 1000000"), "MB")
        rows = awx.fingerprint()
        backup, restore = there_and_back(f"of-{size}")
        assert awx.wait_until_settled().fingerprint() == rows
        print("operator:", int(operator.exec("python3", "-c", RESIDENT)), "MiB")
        awx.kubectl("exec", awx.database_pod, "--", "psql", "-c", "checkpoint")

        start = time.monotonic()
        with shell_on(node, "awx-demo-backup-claim") as shell:
            pod_start = time.monotonic() - start
            dump = timed(
                lambda: shell("pg_dump --clean --create --format=custom --file=bare.db awx", env=env)
            )
            awx.kubectl("exec", awx.database_pod, "--", "createdb", "--owner=awx", "bare")
            load = timed(lambda: shell("pg_restore --dbname=bare bare.db", env=env))
            awx.kubectl("exec", awx.database_pod, "--", "dropdb", "bare")
        print(f"bare pg_dump: {dump:.1f} s; bare pg_restore: {load:.1f} s; pod start: {pod_start:.1f} s")
        both = (backup + restore) / (dump + load + 2 * pod_start)
        print(f"times the bare pods: both {both:.2f}, restore {restore / (load + pod_start):.2f}")
