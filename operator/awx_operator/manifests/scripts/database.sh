# What Jobs share that work on AWX's objects in the database that the PG variables name.
set -euo pipefail
export PGHOST=${PGHOST//[[:space:]]/} PGPORT=${PGPORT//[[:space:]]/}
export PGCONNECT_TIMEOUT=30 PGAPPNAME=awx-operator PGCLIENTENCODING=UTF8
# trusted BUNDLE: that file of AWX's image, where hand-over-trust.sh has brought it.
trusted() { if [[ -s /scratch/trust.pem ]]; then echo /scratch/trust.pem; else echo "$1"; fi; }
[[ ${PGSSLMODE:-} != verify-* ]] || PGSSLROOTCERT=$(trusted "$PGSSLROOTCERT")
# With these, a server that has vanished is noticed within two minutes.
server=--dbname="keepalives_idle=30 keepalives_interval=10 keepalives_count=6"

# sql STATEMENTS [NAME=VALUE...]
sql() {
  printf 'set client_min_messages = warning; set statement_timeout = 0;\n%s\n' "$1" |
    psql "$server" --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 "${@:2}"
}

server_major() { sql "select current_setting('server_version_num')::int / 10000"; }
client_major() { sed -E 's/^[^0-9]*([0-9]+).*/\1/' <<<"$(pg_restore --version)"; }

# load_archive SCHEMA [OPTION...]: that schema's objects, from standard input, or from the file $ARCHIVE,
# which $LOAD_JOBS sessions can load at once.
load_archive() {
  local major options=(--schema="$1" --no-owner --no-acl --no-comments --no-tablespaces --exit-on-error "${@:2}")
  options+=(${ARCHIVE:+"$ARCHIVE"})
  major=$(server_major) || return
  if (($(client_major) < 17 || major >= 17)); then
    pg_restore "$server" --jobs="${LOAD_JOBS:-1}" "${options[@]}"
  else # It begins with a setting that this server lacks.
    pg_restore --file=- "${options[@]}" | LC_ALL=C sed '1,30{/^SET transaction_timeout = 0;$/d}' |
      psql "$server" --no-psqlrc --quiet --set ON_ERROR_STOP=1 >/dev/null
  fi
}

# size_since BYTES: as progress.
size_since() { sql "select greatest(pg_database_size(current_database()) - $1, 0) / 1000000 || ' MB loaded'"; }

awx_tables='^(_unpartitioned_)?(auth|conf|dab|django|main|oauth2|social|sso|taggit)_'
# This role, and those through which it has AWX's tables. Not all whose rights it has: it may be a superuser.
own_roles="(select oid from pg_roles where rolname = current_user union select relowner from pg_class
  where relname ~ '^(main_|django_migrations$)' and relkind in ('r', 'p') and pg_has_role(relowner, 'usage'))"
# What they own in a schema. A sequence of a column goes with its table.
own_objects="(
  select id, kind, name, family, rank, present from (
    select 'pg_class'::regclass, oid, relnamespace, relowner,
      case relkind when 'S' then 'sequence' when 'v' then 'view' when 'm' then 'materialized view' else 'table' end,
      format('%I.%I', :'from', relname),
      (select relname from pg_class root where root.oid = coalesce(pg_partition_root(c.oid), c.oid)),
      case when relispartition then 0 else 1 end,
      to_regclass(format('%I.%I', :'to', relname)) is not null
    from pg_class c where relkind in ('r', 'p', 'v', 'm', 'S')
    union all
    select 'pg_proc'::regclass, oid, pronamespace, proowner, 'routine',
      format('%I.%I(%s)', :'from', proname, pg_get_function_identity_arguments(oid)), proname, 2,
      exists (select from pg_proc twin join pg_namespace n on n.oid = twin.pronamespace
        where nspname = :'to' and twin.proname = p.proname)
    from pg_proc p
    union all
    select 'pg_type'::regclass, oid, typnamespace, typowner, 'type', format('%I.%I', :'from', typname), typname, 3,
      to_regtype(format('%I.%I', :'to', typname)) is not null
    from pg_type where typtype in ('e', 'd', 'r') or typrelid in (select oid from pg_class where relkind = 'c')
  ) found (catalog, id, namespace, owner, kind, name, family, rank, present)
  where namespace = (select oid from pg_namespace where nspname = :'from') and owner in $own_roles
    and not exists (select from pg_depend where (classid, objid) = (catalog, id)
      and (deptype = 'e' or kind in ('sequence', 'routine') and deptype in ('a', 'i')))
) own"
# Each object has a transaction of its own, since a few hundred partitions would exhaust the lock table.
quickly="set synchronous_commit = off;"

# count_own SCHEMA
count_own() { sql "select count(*) from $own_objects" --set from="$1" --set to="$1"; }

# move_own FROM TO
move_own() {
  sql "$quickly select format('alter %s %s set schema %I', kind, name, :'to') from $own_objects \gexec" \
    --set from="$1" --set to="$2"
}

# drop_own SCHEMA [CONDITION OTHER-SCHEMA]: `present` says whether the other schema has one of that name.
drop_own() {
  sql "$quickly select format('drop %s if exists %s cascade', kind, name) from $own_objects
    where ${2:-true} order by rank \gexec" --set from="$1" --set to="${3:-$1}"
}

# owner_of_awx SCHEMA
owner_of_awx() {
  sql "select tableowner from pg_tables where schemaname = :'name' and tablename = 'django_migrations'" --set name="$1"
}

# restores_into SCHEMA: FINGERPRINT=UID of each restore that has overwritten the data. An external database
# outlives the cluster, and a table's comment is the one place in it that AWX's role can write and AWX ignores.
restores_into() {
  sql "select string_agg(mark[1], ' ') from pg_class join pg_namespace on pg_namespace.oid = relnamespace,
    regexp_matches(obj_description(pg_class.oid, 'pg_class'), '(\w+=[-0-9a-f]{36})', 'g') mark
    where (nspname, relname) = (:'name', 'django_migrations')" --set name="$1"
}

# add_restores SCHEMA ENTRIES: lists that schema's, and these, on the tables in use.
add_restores() {
  local marks
  marks=$({ restores_into "$1" && echo "$2"; } | tr ' ' '\n' | sort -u | xargs)
  sql "comment on table django_migrations is :'text'" --set text="Restored by awx-operator: $marks"
}

# A failed query must not pass for "no", and `if` would let it.
has_schema() {
  local count
  count=$(sql "select count(*) from pg_namespace where nspname = :'name'" --set name="$1") || exit
  [[ $count == 1 ]]
}

# end_sessions CONDITION: of this login in this database.
other_sessions="pg_stat_activity where datname = current_database() and usename = session_user
  and pid <> pg_backend_pid() and backend_type = 'client backend'"
# A role that the login is set to may neither see nor end the login's sessions.
end_sessions() { sql "set role none; select count(pg_terminate_backend(pid)) from $other_sessions and $1" >/dev/null; }
