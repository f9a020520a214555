"""The time and memory of a 2 GB backup and restore, beside the bare programs. See docs/performance.md."""

import time

import pytest

from node.volumes import shell_on
from support.waiting import eventually

pytestmark = pytest.mark.node

MEGABYTES = 2000
# The operator's own process, without the runs that come and go.
RESIDENT = "import psutil; print(psutil.Process(1).children()[0].memory_info().rss // 2**20)"


def timed(work):
    start = time.monotonic()
    work()
    return time.monotonic() - start


def test_measure(node, operator, awx):
    operator.install()
    awx.apply().wait_until_ready()
    awx.backup("small").wait_until_ready(300)
    awx.restore("small", backup_name="small").wait_until_ready(300)
    awx.wait_until_settled().add_rows(MEGABYTES)
    awx.sql("vacuum")
    size, rows = awx.sql("select pg_database_size(current_database()) / 1000000")[0], awx.fingerprint()
    memory, progress = [int(operator.exec("python3", "-c", RESIDENT))], set()

    def through(resource):
        def is_ready():
            progress.add(resource.status.get("progress"))
            return resource.condition("Ready")

        eventually(is_ready, timeout=1200, interval=0.5)
        memory.append(int(operator.exec("python3", "-c", RESIDENT)))

    backup = timed(lambda: through(awx.backup("large")))
    restore = timed(lambda: through(awx.restore("large", backup_name="large")))
    assert awx.wait_until_settled().fingerprint() == rows

    login = awx.secret("postgres-configuration")
    env = [f"PGHOST={login['host']}", f"PGUSER={login['username']}", f"PGPASSWORD={login['password']}"]
    start = time.monotonic()
    with shell_on(node, "awx-demo-backup-claim") as shell:
        pod_start = time.monotonic() - start
        dump = timed(lambda: shell("pg_dump --clean --create --format=custom --file=bare.db awx", env=env))
        awx.kubectl("exec", awx.database_pod, "--", "createdb", "--owner=awx", "bare")
        load = timed(lambda: shell("pg_restore --dbname=bare bare.db", env=env))

    bare = dump + load + 2 * pod_start
    print(f"\ndatabase: {size} MB; pod start: {pod_start:.1f} s")
    print(f"progress seen: {sorted(filter(None, progress))}")
    print(f"backup: {backup:.1f} s; bare pg_dump: {dump:.1f} s")
    print(f"restore: {restore:.1f} s; bare pg_restore: {load:.1f} s")
    print(f"both: {(backup + restore) / bare:.2f} times the bare programs and their two pod starts")
    print(f"operator, MiB before, after the backup and after the restore: {memory}")
