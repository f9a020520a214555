# The image would make an empty database where it finds none.
if [ ! -f "$PGDATA/PG_VERSION" ]; then
  echo "Start refused: the old claim has no database in $PGDATA. Bring back the StatefulSet that used it." >&2
  exit 65
fi
exec docker-entrypoint.sh postgres
