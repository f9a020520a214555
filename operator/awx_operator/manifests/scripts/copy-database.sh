# Copies an old database into an empty one. Arguments go to pg_dump.
# The new database's comment records the progress, so only this script's own partial copy is ever dropped.
set -euo pipefail
export PGCONNECT_TIMEOUT=30
started="awx-operator: copy started"
finished="awx-operator: copy finished"

# on OLD|NEW COMMAND...
on() (
  for pair in PGHOST=HOST PGPORT=PORT PGDATABASE=DATABASE PGUSER=USERNAME PGPASSWORD=PASSWORD PGSSLMODE=SSLMODE; do
    source="$1_${pair#*=}"
    export "${pair%=*}=${!source}"
  done
  PGHOST=${PGHOST//[[:space:]]/} PGPORT=${PGPORT//[[:space:]]/}
  [[ $PGSSLMODE != verify-* ]] || export PGSSLROOTCERT=$TRUST_BUNDLE
  [[ $1 == OLD ]] || export PGTARGETSESSIONATTRS=$NEW_SESSION
  exec "${@:2}"
)
sql() { on "$1" psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 <<<"$2"; }
mark() { sql NEW "select format('comment on database %I is %L', current_database(), '$1') \gexec"; }

progress=$(sql NEW "select shobj_description(oid, 'pg_database') from pg_database where datname = current_database()")
if [[ $progress == "$finished" ]]; then
  echo "The copy was finished earlier."
  exit 0
fi
own_tables="pg_class where relkind in ('r', 'p') and pg_get_userbyid(relowner) = current_user
  and relnamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)"
tables=$(sql NEW "select count(*) from $own_tables")
if [[ $progress != "$started" && $tables != 0 ]]; then
  echo "Copy refused: the new database already has tables. To keep them, remove the old database's Secret and any field that names it." >&2
  exit 65
fi
migrations=$(sql OLD "select count(*) from public.django_migrations")

mark "$started"
# Dropping many partitions in one transaction would exhaust the lock table.
sql NEW "select format('drop table if exists %s cascade', oid::regclass) from $own_tables order by relispartition desc \gexec"
sql NEW "select format('drop routine %s cascade', oid::regprocedure) from pg_proc
  where pronamespace = 'public'::regnamespace and pg_get_userbyid(proowner) = current_user
  and not exists (select from pg_depend where objid = pg_proc.oid and deptype = 'e') \gexec"
on OLD pg_dump --format=custom --compress=0 "$@" |
  on NEW pg_restore --dbname= --schema=public --no-owner --no-acl --no-comments --exit-on-error

copied=$(sql NEW "select count(*) from public.django_migrations")
if [[ $copied == 0 || $copied != "$migrations" ]]; then
  echo "Copy failed: the old database records $migrations migrations, and the new one $copied." >&2
  exit 1
fi
mark "$finished"
echo "Copied."
