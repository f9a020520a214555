# Reasons why a backup would fail, found before AWX is stopped for it.
server_version=$(server_major)
((server_version <= $(client_major))) || refuse JobFailed "The server is PostgreSQL $server_version, and pg_dump \
$(client_major) is too old for it; give postgres_image and postgres_image_version an image of that version"
trial=/backups/.incomplete-trial-$BACKUP_UID
attempt mkdir -p "$trial" || is_full || refuse JobFailed "User $(id -u) cannot write to claim $CLAIM: $(cause). \
Give that user the volume's root, or use storage that honours fsGroup"
rm -rf "$trial"
# A dump is seldom less than a tenth of its database, so this refuses only what cannot work.
least=$(sql "select pg_database_size(current_database()) / 20")
free=$(($(stat -f -c '%a * %S' /backups)))
((free > least)) || refuse VolumeFull "Claim $CLAIM has $((free / 1000000)) MB free, and the backup needs more than \
$((least / 1000000)) MB. Grow it, or delete old backups"
# What follows, if anything, asks whether the backup could be restored.
report database_bytes $((least * 20))
SCHEMA=$(sql "select nspname from pg_namespace join pg_class on pg_namespace.oid = relnamespace
  where pg_class.oid = to_regclass('django_migrations')")
