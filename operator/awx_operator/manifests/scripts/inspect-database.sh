# Reasons to keep AWX off this database. A question is asked only if its variable is set.
has_column() {
  local count
  count=$(sql "select count(*) from pg_attribute where (attrelid, attname) = (to_regclass('$1'), '$2')") || exit
  [[ $count == 1 ]]
}

check_server() {
  local version
  local time_outs="pg_settings where name in ('idle_session_timeout', 'idle_in_transaction_session_timeout')"
  version=$(sql "select current_setting('server_version_num')::int / 10000")
  # From 24.6.1 on, AWX's locks read two time-outs, and write them back without their unit.
  if [[ $SERVER == strict ]] ||
    grep -qs idle_session_timeout /var/lib/awx/venv/awx/lib*/python*/site-packages/awx/main/utils/pglock.py; then
    ((version >= 14)) || refuse DatabaseTooOld "The database is PostgreSQL $version, on which this AWX leaves \
every job pending; upgrade it to 14 or later, or restore a backup into a newer one"
  fi
  # As the role's own defaults they also hold behind a pooler, and against later settings of the server.
  # Only the login itself may set them, not a role that it is set to.
  sql "set role none; select format('alter role session_user in database %I set %s = 0', current_database(), name)
    from $time_outs \gexec" || [[ $(sql "select count(*) from $time_outs and setting <> '0'") == 0 ]]
}

check_other_users() {
  local other
  has_column main_instance last_seen || return 0
  other=$(sql "select min(hostname) from main_instance where node_type in ('control', 'hybrid')
    and last_seen > now() - interval '150 s' and hostname <> all (string_to_array(:'own', ' '))
    and exists (select from pg_stat_activity where datname = current_database() and usename is not null
      and pid <> pg_backend_pid() and application_name <> 'awx-operator')" --set own="$OWN_PODS")
  [[ -z $other ]] || refuse DatabaseInUse "Another AWX, on host $other, uses this database; name another in \
postgres_configuration_secret, or stop that AWX and wait three minutes"
}

# samples TABLE COLUMN ID FIELD: an even choice of its encrypted values, as opened_by reads them.
samples() {
  has_column "$1" "$2" || return 0
  sql "select $3, $4, found[2] from $1, regexp_matches($2::text, :'pattern', 'g') found
    where $4 is not null order by md5(found[2]) limit 25" --field-separator=' ' \
    --set pattern='(?:"(\w+)": )?"\$encrypted\$UTF8\$AESCBC\$([^"]+)"'
}

check_key() {
  local tried opened
  # A re-encryption that is still committing has this lock.
  ! has_column main_credential inputs || sql "begin; lock table main_credential in row share mode; commit"
  {
    samples main_credential inputs id 'found[1]'
    samples conf_setting value id "'value'"
    samples main_notificationtemplate notification_configuration id "'notification_configuration'"
    samples main_jobtemplate survey_spec "'-'" "'value'"
    samples main_workflowjobtemplate survey_spec "'-'" "'value'"
  } >/scratch/samples
  tried=$(wc -l </scratch/samples)
  opened=$(opened_by /operator-key/secret_key </scratch/samples)
  # After a change of key, pods that still have the other one may have written a few.
  ((tried == 0 || 2 * opened > tried)) ||
    refuse WrongKey "The key in Secret $KEY_SECRET opens $opened of $tried stored values. $KEY_ADVICE"
  report key opens
}

check_copied() {
  local progress
  progress=$(sql "select shobj_description(oid, 'pg_database') from pg_database where datname = current_database()")
  if [[ $progress == "awx-operator: copy started" ]] || ! has_column django_migrations name; then
    refuse SecretMissing "Secret $OLD_SECRET, which old_postgres_configuration_secret names, does not exist, and \
the old database has not been copied; create it or change the field"
  fi
}

# Those that an earlier operator finished.
note_restores() {
  local schema
  schema=$(sql "select nspname from pg_namespace join pg_class on pg_namespace.oid = relnamespace
    where pg_class.oid = to_regclass('django_migrations')")
  [[ -z $schema ]] || add_restores "$schema" "$RESTORES"
}

[[ -z ${SERVER:-} ]] || check_server
[[ -z ${OWN_PODS+set} ]] || check_other_users
[[ -z ${OLD_SECRET:-} ]] || check_copied
[[ -z ${RESTORES:-} ]] || note_restores
[[ -z ${KEY_SECRET:-} ]] || check_key
admins=0
! has_column auth_user username ||
  admins=$(sql "select count(*) from auth_user where username = :'name'" --set name="$ADMIN_USER")
report admins "$admins"
report server "$(server_major)"
echo "AWX can use this database."
