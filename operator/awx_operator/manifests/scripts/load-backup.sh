# Sets AWX's objects aside, and loads the dump in their place. It can be killed at any point and run again.
# While schema $MOVING exists, it and $SCHEMA hold the old data between them.
# Once it is renamed to $ASIDE it holds all of it, and $SCHEMA only what was loaded.
dump=$FOLDER/tower.db

end_sessions true

if has_schema "$ASIDE"; then
  drop_own "$SCHEMA"
else
  show_progress echo "setting the old data aside"
  sql "create schema if not exists $MOVING"
  move_own "$SCHEMA" "$MOVING"
  sql "alter schema $MOVING rename to $ASIDE"
fi
has_schema "$SCHEMA" || sql 'create schema :"name"' --set name="$SCHEMA"

# The tables go back to the role that had them, through which other logins may reach them too.
owner=$(owner_of_awx "$ASIDE") as_owner=()
if [[ -n $owner ]]; then
  may_create=$(sql "select :'owner' <> current_user and has_schema_privilege(:'owner', :'name', 'create')
    and pg_has_role(:'owner', case when current_setting('server_version_num')::int < 160000 then 'member' else 'set' end)" \
    --set owner="$owner" --set name="$SCHEMA")
  [[ $may_create != t ]] || as_owner=(--role="$owner")
fi

before=$(sql "select pg_database_size(current_database())")
show_progress size_since "$before"
load() {
  ARCHIVE=$dump LOAD_JOBS=4 load_archive "$SCHEMA" "${as_owner[@]}" 2>/scratch/first-errors && return
  grep -qiE 'deadlock|too many|connection slots|max_client_conn|query_wait_timeout' /scratch/first-errors ||
    { cat /scratch/first-errors >&2; return 1; }
  echo "The server does not take four sessions at once; loading with one."
  end_sessions true && drop_own "$SCHEMA" && ARCHIVE=$dump load_archive "$SCHEMA" "${as_owner[@]}"
}
if ! attempt load; then
  ! is_full || refuse VolumeFull "The database's volume must hold the old and the restored data at once, and is \
full: $(cause). Grow it"
  # A lost connection is worth another try.
  ! grep -qE 'connection|server closed|shutting down|EOF detected' /scratch/errors || exit 1
  refuse JobFailed "$(cause)"
fi
found=$(sql "select relnamespace = (select oid from pg_namespace where nspname = :'name') from pg_class
  where oid = to_regclass('django_migrations')" --set name="$SCHEMA")
[[ $found == t ]] || refuse JobFailed "The dump has AWX in schema $SCHEMA, which is not in the search_path of role $PGUSER"
add_restores "$ASIDE" "$RESTORE_MARK"
if [[ ${IS_COPY:-} == true ]]; then
  # The backup's unfinished jobs are the original's. A copy would start them, or fail them and notify.
  # AWX deletes job pods by its install's id, so two instances must not share that.
  sql "select :'jobs' where to_regclass('main_unifiedjob') is not null
    union all select format(:'id', to_json(:'uid'::text)) where to_regclass('conf_setting') is not null \gexec" \
    --set uid="$BACKUP_UID" --set id="update conf_setting set value = %L where key = 'INSTALL_UUID'" \
    --set jobs="update main_unifiedjob set status = 'canceled', cancel_flag = true, failed = true, finished = now(),
      job_explanation = 'It was unfinished in the backup that this copy was restored from.'
      where status in ('new', 'pending', 'waiting', 'running')"
fi
show_progress
# Grants come apart, since a role that this server lacks must not fail the restore.
if pg_restore --list "$dump" | grep -F " 0 0 ACL $SCHEMA " >/scratch/grants; then
  pg_restore "$server" --no-owner --use-list=/scratch/grants "$dump" || echo "Some grants are left out."
fi
echo "Loaded."
