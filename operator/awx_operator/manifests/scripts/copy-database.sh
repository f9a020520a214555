# Copies an old database into an empty one. Arguments go to pg_dump.
# The new database's comment records the progress, so only this script's own copy is ever dropped.
started="awx-operator: copy started"
finished="awx-operator: copy finished${ATTEMPT:+ for $ATTEMPT}"

on_old() (
  # Given authorities, libpq verifies in any mode.
  [[ ${PGSSLMODE:-} != verify-* ]] || unset PGSSLROOTCERT
  for name in HOST PORT DATABASE USER PASSWORD SSLMODE; do
    source=OLD_PG$name
    export "PG$name=${!source}"
  done
  PGHOST=${PGHOST//[[:space:]]/} PGPORT=${PGPORT//[[:space:]]/}
  unset PGTARGETSESSIONATTRS
  if [[ $PGSSLMODE == verify-* ]]; then
    PGSSLROOTCERT=$(trusted "$TRUST_BUNDLE")
    export PGSSLROOTCERT
  fi
  "$@"
)
mark() { sql "select format('comment on database %I is %L', current_database(), '$1') \gexec"; }
# Of the tables that match the condition.
row_counts() {
  sql "select format('select %L, count(*) from public.%I', relname, relname) from pg_class
    where relkind = 'r' and relnamespace = 'public'::regnamespace and $1 order by relname::text collate \"C\" \gexec"
}
# Options may leave rows out, and a database elsewhere may still be in use.
compared="relname = 'django_migrations'"
[[ $COMPARE_EVERY_TABLE != true ]] || compared=true
compare() {
  local before after
  before=$(on_old row_counts "$compared")
  after=$(row_counts "$compared")
  [[ $before == "$after" ]] || refuse JobFailed "The old and the new database differ in their numbers of rows. $1"
}

new_major=$(server_major)
((new_major == ${NEW_MAJOR:-$new_major})) ||
  refuse JobFailed "The new server is PostgreSQL $new_major; name an image of $NEW_MAJOR in postgres_image"
progress=$(sql "select shobj_description(oid, 'pg_database') from pg_database where datname = current_database()")
if [[ $progress == "$finished" ]]; then
  # Either one may have been used since.
  [[ $COMPARE_EVERY_TABLE != true ]] || compare "$IF_NOT_EMPTY"
  echo "The copy was finished earlier."
  exit 0
fi
objects=$(count_own public)
if [[ $progress != "$started" && $objects != 0 ]]; then
  refuse JobFailed "The new database already has tables, so nothing is copied. $IF_NOT_EMPTY"
fi
has_migrations=$(on_old sql "select to_regclass('public.django_migrations') is not null")
[[ $has_migrations == t && $(on_old sql "select count(*) from public.django_migrations") != 0 ]] ||
  refuse JobFailed "The old database has no rows in django_migrations, so it is not an AWX's and is not copied"

old_major=$(on_old server_major) client=$(client_major)
# From 18 on, a dump declares NOT NULL in a way that earlier servers do not know.
((old_major < 18 || new_major >= 18)) || refuse DatabaseTooOld "The old server is PostgreSQL $old_major, whose \
dumps $new_major cannot load. Name a newer external one, or set postgres_version to 18 and then delete the managed \
database's claim and StatefulSet, which are still empty"
((old_major <= client)) || refuse JobFailed "The old server is PostgreSQL $old_major, which pg_dump $client cannot \
read. Keep it as an external database, by naming its Secret in postgres_configuration_secret"
(($# == 0)) || on_old check_dump_options "$@"

mark "$started"
end_sessions "application_name = 'awx-operator'"
drop_own public
copy() {
  on_old pg_dump --compress=0 "$@" "$server" --format=custom --file= --no-sync | load_archive public
}
if ! attempt copy "$@"; then
  ! is_full || refuse VolumeFull "The new database's volume is full: $(cause). Raise postgres_storage_requirements"
  exit 1
fi

compare "Stop whatever writes to the old one; the copy is tried again"
sql "set client_min_messages = error; analyze"
mark "$finished"
echo "Copied."
