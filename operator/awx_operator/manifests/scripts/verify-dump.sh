# verify_dump SCHEMA: loads what a restore would into a scratch server.
verify_dump() (
  use_scratch_server /scratch/server/data /scratch/server || exit
  trap 'stop_scratch_server immediate &>/dev/null; rm -rf /scratch/server' EXIT
  start_scratch_server && sql 'create schema if not exists :"name"' --set name="$1" || exit
  get tower.db | { load_archive "$1" && cat >/dev/null; }
)
