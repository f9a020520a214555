# Judges pg_dump_suffix by what pg_dump would write with it, before any data is read.

# Of the objects in `listed`, the first reason why they would not load, or not make an AWX.
what_is_left_out="
  dumped as (select id from listed where catalog = 'pg_class'::regclass::oid),
  filled as (select id from listed where catalog = 0),
  home as (select relnamespace from pg_class where oid = to_regclass('django_migrations')),
  tables as (select oid as id, relname, relkind, relispartition from pg_class where relnamespace = (table home)),
  needs (id, catalog, needed) as (
    select coalesce(ev_class, adrelid, objid), refclassid, refobjid from pg_depend
      left join pg_rewrite rule on (classid, objid) = ('pg_rewrite'::regclass, rule.oid)
      left join pg_attrdef value on (classid, objid) = ('pg_attrdef'::regclass, value.oid)
    where deptype = 'n' and classid in ('pg_class'::regclass, 'pg_rewrite'::regclass, 'pg_attrdef'::regclass))
select problem from (
  select 1, 'table ' || relname from tables
  where relkind in ('r', 'p') and not relispartition and relname ~ '$awx_tables' and id not in (table dumped)
  union all
  select 2, 'the rows of ' || relname from tables where relname = 'django_migrations' and id not in (table filled)
  union all
  select 3, format('%s%s, to which %s refers', case when target.id in (table dumped) then 'the rows of ' end,
    target.relname, source.relname)
  from pg_constraint join tables source on source.id = conrelid join tables target on target.id = confrelid
  where source.id in (table dumped) and target.id not in (table dumped) and not target.relispartition
    or source.id in (table filled) and target.id not in (table filled) and target.relkind = 'r'
  union all
  select 4, 'the keys of ' || relname from pg_constraint join tables on id = conrelid
  where contype in ('p', 'u', 'f') and conparentid = 0 and id in (table dumped) and oid not in (select id from listed)
  union all
  select 5, format('%s, which %s needs', pg_describe_object(catalog, needed, 0), relname)
  from needs join tables using (id)
  where id in (table dumped) and needed not in (select id from listed) and needed in (
      select id from tables union all select oid from pg_proc where pronamespace = (table home)
      union all select oid from pg_type where typnamespace = (table home) and typtype in ('e', 'd', 'r'))
    and not exists (select from pg_depend where (classid, objid, deptype) = (catalog, needed, 'e'))
) found (rank, problem) order by rank, problem limit 1"
# A table's next id must come with its rows. AWX adds none to the tables from before it had partitions.
needed_sequences="select nspname || ' ' || counter.relname from pg_depend
  join pg_class counter on counter.oid = objid and counter.relkind = 'S' join pg_namespace n on n.oid = relnamespace
  join pg_class owner on owner.oid = refobjid and owner.relname !~ '^_unpartitioned_'
  where classid = 'pg_class'::regclass and refclassid = classid and refobjid in (select id from listed where catalog = 0)"

spoils() { refuse InvalidSpec "pg_dump_suffix: $1. To leave job output out, give --exclude-table-data 'main_jobevent*'"; }

# The list comes first in an archive, and pg_dump ends with the pipe.
list_contents() { { pg_dump "$@" "$server" --format=custom --file= --no-sync || true; } | pg_restore --list >/scratch/contents; }

check_dump_options() {
  local option listed problem sequence
  for option; do
    [[ $option != --bi* ]] || spoils "only pg_upgrade can load what $option writes"
  done
  if ! attempt list_contents --lock-wait-timeout=600000 "$@" 2>/dev/null; then
    problem=$(sed -n '/^pg_dump: /{p;q}' /scratch/errors)
    ! grep -qE 'connection|server closed|statement timeout' <<<"$problem" || { echo "$problem" >&2; exit 1; }
    spoils "${problem:-with it, pg_dump writes no archive}"
  fi
  listed="with listed (catalog, id) as (values (0::oid, 0::oid)
    $(sed -n 's/^[0-9]\+; \([0-9]\+\) \([0-9]\+\) .*/, (\1, \2)/p' /scratch/contents))"
  problem=$(sql "$listed, $what_is_left_out")
  [[ -z $problem ]] || spoils "it leaves out $problem, so the dump cannot be restored"
  sql "$listed $needed_sequences" >/scratch/sequences
  while IFS= read -r sequence; do
    grep -qF " SEQUENCE SET $sequence " /scratch/contents ||
      spoils "it leaves out the value of sequence ${sequence##* }, so AWX could add no rows after a restore"
  done </scratch/sequences
}
