# A migration that waits for a lock says nothing, so a second process tells the operator who holds it.
# Behind a pooler the old pods look like this one, so it names only a holder that cannot be the migration.
export STARTED
STARTED=$(date +%s)
(sleep 20 >/dev/null && exec awx-manage shell -c '
import os
import time
from django.db import connection
query = """
    select holder.pid, holder.usename, holder.application_name
    from pg_stat_activity waiter join pg_stat_activity holder on holder.pid = any(pg_blocking_pids(waiter.pid))
    where waiter.datname = current_database() and waiter.query_start < now() - make_interval(secs => 15)
    and waiter.client_addr is not distinct from inet_client_addr() and waiter.usename = current_user
    and (holder.usename <> current_user
        or coalesce(holder.xact_start, holder.backend_start) < now() - make_interval(secs => %s))
    order by waiter.query_start, holder.pid limit 1"""
cursor, before = connection.cursor(), None
while True:
    cursor.execute(query, [int(time.time()) - int(os.environ["STARTED"]) + 1])
    holder = cursor.fetchone()
    if holder and holder != before:
        pid, user, program = holder
        print(f"\n[JobStuck] The migration waits for a lock of database session {pid} (user {user}, program {program!r}).",
              f"End that session, as with `select pg_terminate_backend({pid})`", flush=True)
    elif before and not holder:
        print("\nThe lock is free.", flush=True)
    before = holder
    time.sleep(2)
') 2>/dev/null &
watcher=$!
trap 'kill $watcher 2>/dev/null' EXIT

# Django would migrate half a copy, data under another key, or a schema ahead of its code, without a word.
# Any other failure of this check is left to `migrate`, which reports it better.
# It ends with the version, since every start of awx-manage adds seconds to an upgrade's downtime.
said=$(awx-manage shell -c '
import os
import sys
import awx
from django.db import connection
from django.db.migrations.loader import MigrationLoader
cursor = connection.cursor()
cursor.execute("select shobj_description(oid, %s) from pg_database where datname = current_database()", ["pg_database"])
if cursor.fetchone()[0] == "awx-operator: copy started":
    print("Migration refused: the copy of an old database is not finished; put back its Secret.")
    sys.exit(65)
loader = MigrationLoader(connection)
applied = max([name[:4] for app, name in loader.applied_migrations if app == "main"], default="")
known = max([name[:4] for app, name in loader.disk_migrations if app == "main"], default="")
if applied > known:
    print(f"Downgrade refused: the database is at migration {applied}, and this image ends at {known}.")
    sys.exit(65)
secret = os.environ.get("NEW_KEY_SECRET")
if secret and applied:
    cursor.execute("select count(*) from auth_user where is_superuser")
    if cursor.fetchone()[0]:
        print(f"Migration refused: the database has been used, but Secret {secret} is new; put the old key in it.")
        sys.exit(65)
print(awx.__version__)
' 2>/dev/null)
[ $? -ne 65 ] || { echo "$said"; exit 65; }
PYTHONUNBUFFERED=1 awx-manage migrate --noinput || exit
# For status.version: a tag does not always tell.
if [ -w /dev/termination-log ]; then
  echo "$said" | tail -n 1 >/dev/termination-log
fi
