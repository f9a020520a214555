# Reasons not to load a dump into this database. It changes nothing.
earlier=$(restores_into "$SCHEMA")
[[ " $earlier" != *" ${RESTORE_MARK%=*}="* || $earlier == *"$RESTORE_MARK"* ]] || refuse AlreadyRestored "A restore \
of this name has loaded this backup into database $PGDATABASE before, so nothing is done; delete it, or to \
overwrite the data again, give it another name"
may_create=$(sql "select has_database_privilege(current_database(), 'create')")
[[ $may_create == t ]] || refuse JobFailed "Role $PGUSER may not create the schema in which the old data is \
kept; run GRANT CREATE ON DATABASE for it"
owner=$(owner_of_awx "$SCHEMA")
may_move=$(sql "select :'owner' = '' or pg_has_role(nullif(:'owner', ''), 'usage')" --set owner="$owner")
[[ $may_move == t ]] || refuse JobFailed "The tables in database $PGDATABASE belong to role $owner, whose rights \
$PGUSER lacks; connect as that role, or grant it to $PGUSER"
if [[ $MAY_END_SESSIONS != true ]]; then
  # A pooler keeps connections that no client has. It has reset them, or at most tried them; AWX names its own.
  spare="state = 'idle' and (query ~* '^\s*(discard|reset|deallocate) all'
    or application_name = '' and query ~* '^(select 1)?;?$')"
  # Of another login's session, only the name can be seen.
  others=$(sql "set role none; select (select count(*) from $other_sessions and application_name <> 'awx-operator'
      and not ($spare)) + (select count(*) from pg_stat_activity
    where datname = current_database() and usename <> session_user and application_name ~ '^awx-[0-9]')")
  [[ $others == 0 ]] || refuse DatabaseInUse "Database $PGDATABASE on $PGHOST is in use, perhaps by the AWX that \
was backed up; name another in spec_overrides.postgres_configuration_secret, or set force_drop_db to take it"
fi
# These would follow the old tables aside, and be dropped with them.
dependents=$(sql "with ours as (select id from $own_objects)
  select string_agg(distinct dependent::regclass::text, ', ') from (
    select ev_class, refobjid from pg_depend join pg_rewrite on (classid, objid) = ('pg_rewrite'::regclass, pg_rewrite.oid)
    union all select conrelid, confrelid from pg_constraint where contype = 'f'
  ) link (dependent, needed) where needed in (table ours) and dependent not in (table ours)
    and (select relnamespace::regnamespace::text !~ '^awx_restore_' from pg_class where oid = dependent)" \
  --set from="$SCHEMA" --set to="$SCHEMA")
[[ -z $dependents ]] || refuse Conflict "Objects that are not AWX's depend on its tables, and would be lost: \
${dependents:0:300}. Save their definitions and drop them"
