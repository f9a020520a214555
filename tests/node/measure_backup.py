"""The time and memory of a 2 GB backup and restore, beside the bare programs.

See docs/internals/performance.md.
"""

import time
from collections import Counter

import pytest

from node.volumes import shell_on

pytestmark = pytest.mark.node

MEGABYTES = 2000
# The operator's own process, without the runs that come and go.
RESIDENT = "import psutil; print(psutil.Process(1).children()[0].memory_info().rss // 2**20)"


def timed(work):
    start = time.monotonic()
    work()
    return time.monotonic() - start


def follow(title, resource):
    """Prints the seconds that each step took, and returns their sum."""
    steps, last = Counter(), time.monotonic()
    deadline = last + 1200
    while not resource.condition("Ready"):
        status = resource.status
        reasons = (item["reason"] for item in status.get("conditions", []) if item["type"] == "Ready")
        step = next(reasons, "unseen")
        time.sleep(0.25)
        before, last = last, time.monotonic()
        steps[step] += last - before
        assert last < deadline, status
    print(
        f"{title}: {steps.total():.1f} s:", ", ".join(f"{step} {spent:.1f}" for step, spent in steps.items())
    )
    return steps.total()


def test_measure(node, operator, awx):
    def resident():
        return int(operator.exec("python3", "-c", RESIDENT))

    operator.install()
    awx.apply().wait_until_ready()
    fixed = follow("empty backup", awx.backup("small"))
    fixed += follow("empty restore", awx.restore("small", backup_name="small", backup_first=False))
    awx.wait_until_settled().add_rows(MEGABYTES)
    awx.sql("vacuum")
    size, rows = awx.sql("select pg_database_size(current_database()) / 1000000")[0], awx.fingerprint()
    memory = [resident()]
    whole = follow("backup", awx.backup("large"))
    memory.append(resident())
    whole += follow("restore", awx.restore("large", backup_name="large", backup_first=False))
    memory.append(resident())
    assert awx.wait_until_settled().fingerprint() == rows

    login = awx.secret("postgres-configuration")
    env = [f"PGHOST={login['host']}", f"PGUSER={login['username']}", f"PGPASSWORD={login['password']}"]
    start = time.monotonic()
    with shell_on(node, "awx-demo-backup-claim") as shell:
        pod_start = time.monotonic() - start
        dump = timed(lambda: shell("pg_dump --clean --create --format=custom --file=bare.db awx", env=env))
        read = timed(lambda: shell("pg_restore --file=/dev/null bare.db"))
        awx.kubectl("exec", awx.database_pod, "--", "createdb", "--owner=awx", "bare")
        load = timed(lambda: shell("pg_restore --dbname=bare bare.db", env=env))

    print(f"database: {size} MB; pod start: {pod_start:.1f} s")
    print(f"bare pg_dump: {dump:.1f} s; reading the dump back: {read:.1f} s; bare pg_restore: {load:.1f} s")
    print(
        f"both: {whole / (dump + load + 2 * pod_start):.2f} times the bare programs and their two pod starts"
    )
    print(
        f"less the cost of an empty database: {(whole - fixed) / (dump + load):.2f} times the bare programs"
    )
    print(f"operator, MiB before, after the backup and after the restore: {memory}")
