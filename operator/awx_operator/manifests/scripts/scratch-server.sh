# A PostgreSQL that only this pod can reach, and that may lose everything.

# use_scratch_server DATA SOCKETS
use_scratch_server() {
  unset "${!PG@}"
  export PGDATA=$1 PGHOST=$2 PGUSER=postgres PGDATABASE=postgres PGCLIENTENCODING=UTF8
  mkdir -p "$PGDATA" "$PGHOST" && cd "$PGHOST" || return
  owner=()
  if [[ $(id -u) == 0 ]]; then # The server refuses to run as root.
    chown nobody "$PGDATA" "$PGHOST" && owner=(setpriv --reuid=nobody --regid=0 --clear-groups) || return
  elif ! id -un &>/dev/null; then # It also wants a name for its uid.
    echo "postgres:x:$(id -u):$(id -g)::/scratch:/bin/false" >/scratch/passwd
    export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/scratch/passwd NSS_WRAPPER_GROUP=/etc/group
  fi
}

start_scratch_server() {
  local settings="-c listen_addresses= -k $PGHOST -c fsync=off -c full_page_writes=off -c wal_level=minimal"
  settings+=" -c max_wal_senders=0 -c autovacuum=off -c shared_buffers=32MB -c max_wal_size=256MB"
  # A container's shared memory is only 64 MB.
  settings+=" -c max_locks_per_transaction=1024 -c max_parallel_workers=0"
  [[ -e $PGDATA/PG_VERSION ]] ||
    "${owner[@]}" initdb --no-sync --auth trust --username postgres --encoding UTF8 --locale C >/dev/null || return
  "${owner[@]}" pg_ctl start --silent --wait --timeout 600 --log "$PGHOST/log" --options "$settings"
}

# stop_scratch_server MODE
stop_scratch_server() { "${owner[@]}" pg_ctl stop --silent --timeout 600 --mode "$1"; }
