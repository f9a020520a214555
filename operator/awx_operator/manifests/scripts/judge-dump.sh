# Why a whole dump does not make a good backup. Each check prints `REASON: MESSAGE`, or nothing.

# key_flaw. A key that has changed divides the credentials by age, so both ends are tried.
key_flaw() {
  local id rest closed=
  scanned main_credential | samples_in | sort -n >/scratch/samples
  { head -n 50 /scratch/samples && tail -n +51 /scratch/samples | tail -n 50; } >/scratch/tried
  while read -r id rest; do
    [[ $(opened_by /files/secret_key <<<"$id $rest") == 1 ]] || closed+=", id $id"
  done </scratch/tried
  [[ -z $closed ]] || echo "WrongKey: its secret key does not decrypt some credentials ($(cut -d , -f 2-6 <<<"$closed" |
    cut -c 2-)). Put the right key back, or enter their secrets again in AWX; then take another"
}

# schema_flaw. The operator saw a whole schema as it made the Job, which may be long ago.
schema_flaw() {
  local times is_late
  times=$(scanned django_migrations | sed -n 's/.*\t\([0-9-]\{10\} [0-9:.]*[-+][0-9:]*\)$/\1/p')
  is_late=$(sql "select to_timestamp($STARTED + 1) <= any (string_to_array(:'times', E'\n')::timestamptz[])" \
    --set times="$times")
  [[ $is_late != t ]] ||
    echo "SchemaIncomplete: a migration ran after it was begun, so its schema may be of no version. Take another"
}

# client_flaw SERVER CLIENT. PostgreSQL does not promise that a dump loads into a server older than its client.
# What 15 writes is known to load into 14, and what 18 writes into 17.
client_flaw() {
  [[ $2 -le $1 || $2 -le 15 || $1/$2 == 17/18 ]] || echo "ClientTooNew: pg_dump $2 made it, and the programs of its server, PostgreSQL $1, \
cannot read it. Give postgres_image and postgres_image_version an image of PostgreSQL $1, and take another"
}
