#!/bin/bash
# Stand-in for the start script of Docker's PostgreSQL image: its user is a superuser.
set -euo pipefail
if [[ $(id -u) == 0 ]]; then
  mkdir -p "$PGDATA"
  chown -R postgres "$PGDATA"
  exec setpriv --reuid=postgres --regid=postgres --clear-groups "$0" "$@"
fi
chmod 700 "$PGDATA"
if [[ ! -f $PGDATA/PG_VERSION ]]; then
  initdb --no-sync --encoding UTF8 --auth-local trust --auth-host scram-sha-256 \
    --username "$POSTGRES_USER" --pwfile <(echo "$POSTGRES_PASSWORD")
  echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
  echo "create database \"$POSTGRES_DB\"" | postgres --single postgres
fi
exec "$@"
