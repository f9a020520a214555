# verify_dump FILE SCHEMA: loads what a restore would into a scratch server that only this pod can reach.
verify_dump() (
  unset "${!PG@}"
  export PGHOST=/scratch/server PGUSER=postgres PGDATABASE=postgres
  mkdir "$PGHOST" || exit
  owner=()
  if [[ $(id -u) == 0 ]]; then # The server refuses to run as root.
    chown nobody "$PGHOST" && owner=(setpriv --reuid=nobody --regid=0 --clear-groups) || exit
  elif ! id -un &>/dev/null; then # It also wants a name for its uid.
    echo "postgres:x:$(id -u):$(id -g)::/scratch:/bin/false" >/scratch/passwd
    export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/scratch/passwd NSS_WRAPPER_GROUP=/etc/group
  fi
  data=$PGHOST/data
  settings="-c listen_addresses= -k $PGHOST -c fsync=off -c full_page_writes=off -c wal_level=minimal"
  settings+=" -c max_wal_senders=0 -c autovacuum=off -c shared_buffers=32MB"
  cd "$PGHOST" || exit
  trap '"${owner[@]}" pg_ctl stop --silent --pgdata "$data" --mode immediate &>/dev/null; rm -rf "$PGHOST"' EXIT
  "${owner[@]}" initdb --pgdata "$data" --no-sync --auth trust --username postgres --encoding UTF8 --locale C >/dev/null &&
    "${owner[@]}" pg_ctl start --silent --wait --pgdata "$data" --log "$PGHOST/log" --options "$settings" &&
    sql 'create schema if not exists :"name"' --set name="$2" && load_archive "$2" <"$1"
)
