# Django would migrate half a copy, data under another key, or a schema ahead of its code, without a word.
# Any other failure of this check is left to `migrate`, which reports it better.
awx-manage shell -c '
import os
import sys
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
' 2>/dev/null
[ $? -ne 65 ] || exit 65
awx-manage migrate --noinput || exit
# For status.version: a tag does not always tell.
if [ -w /dev/termination-log ]; then
  awx-manage --version >/dev/termination-log || true
fi
