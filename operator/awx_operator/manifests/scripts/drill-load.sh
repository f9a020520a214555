# Loads the dump as a restore would, as a role with no special rights, and counts the rows.
check_file tower.db
[[ -z $(sum_of projects.tar.gz) ]] || check_file projects.tar.gz
learn_facts
schema=$(sed -n 's/^schema //p' /scratch/dump.txt)

# The kubelet evicts pods, also AWX's, from a node that has less than 15% free.
free=$(($(stat -f -c "(%a - %b * $SPARE_PERCENT / 100) * %S" /data)))
((free > NEEDED_BYTES)) || refuse VolumeFull "The drill needs about $((NEEDED_BYTES / 1000000)) MB, and can use \
$((free > 0 ? free / 1000000 : 0)) MB where it runs; give it a volume with scratch_storage_class or scratch_storage_size"

use_scratch_server /data/server /drill/sockets
start_scratch_server
sql "create role awx login; create database awx owner awx; alter role awx set search_path = :\"name\"" --set name="$schema"
export PGUSER=awx PGDATABASE=awx
sql 'create schema if not exists :"name"' --set name="$schema"
show_progress size_since 0
load() { ARCHIVE=$FOLDER/tower.db LOAD_JOBS=4 load_archive "$schema"; }
if ! attempt load; then
  ! is_full || refuse VolumeFull "The drill's volume is full; raise scratch_storage_size"
  ! grep -qE 'server closed|shutting down|EOF detected' /scratch/errors || exit 1
  damaged "tower.db does not load: $(cause)"
fi
report load_seconds $SECONDS

show_progress echo "counting rows"
sed -n 's/^rows //p' /scratch/dump.txt >/scratch/saved
# The names are as pg_dump has quoted them.
sed -E 's/^[0-9]+ (.*)/select count(*) from only \1;/' /scratch/saved |
  psql --no-psqlrc --no-align --tuples-only --set ON_ERROR_STOP=1 >/scratch/loaded
difference=$(paste -d ' ' /scratch/loaded /scratch/saved |
  awk '$1 != $2 && !told++ { table = $0; sub(/^[0-9]* [0-9]* /, "", table); print table " has " $1 " rows, and was saved with " $2 }')
[[ -z $difference ]] || damaged "after the load, $difference"
report rows "$(awk '{ sum += $1 } END { printf "%.0f", sum }' /scratch/loaded)"
# A rehearsed migration would be slower without statistics than the real one.
[[ $IS_REHEARSAL != true ]] || sql "set client_min_messages = error; analyze"
stop_scratch_server fast
