# Checks a backup, and leaves what the operator needs of it in /scratch/offer.
set -o pipefail
damaged() { refuse BackupDamaged "Backup ${FOLDER##*/} cannot be used: $1"; }
[[ -x /backups ]] || refuse JobFailed "User $(id -u) cannot read the volume; give that user its root"
if [[ ! -d $FOLDER ]]; then
  newest=$(cd /backups && printf '%s\n' tower-openshift-backup-* | sed '/\*/d' | tail -n 3 | xargs)
  refuse BackupMissing "$PLACE has no folder ${FOLDER#/backups/}; its newest backups are: ${newest:-none}"
fi
cd "$FOLDER" 2>/dev/null || refuse JobFailed "User $(id -u) cannot read $FOLDER; give that user the folder"
read -ra saved <<<"$SAVED_FILES"
files=("${saved[@]}")
[[ $SKIP_DATA == true ]] || files+=(tower.db)
[[ ! -e manifest.yml ]] || files+=(manifest.yml)
for file in "${files[@]}"; do
  [[ $(realpath -m "$file") == "$(realpath /backups)"/* ]] || damaged "$file is a link that leaves /backups"
  [[ -f $file || $file != tower.db ]] || damaged "it has no tower.db; if it was made so, set postgres_skip_data"
  [[ -f $file ]] || damaged "it has no $file"
  [[ -r $file ]] || refuse JobFailed "User $(id -u) cannot read $FOLDER/$file; give that user the folder"
  [[ $file == tower.db ]] || (($(stat -Lc %s "$file") < 900000)) || damaged "$file is over the limit of 900 kB"
done

show_progress echo "checking the backup"
dump_is_known=false
for file in "${files[@]}"; do
  recorded=$(sed -n "s/^  $file: \"\([0-9a-f]\{64\}\)\".*/\1/p" manifest.yml 2>/dev/null || true)
  [[ -n $recorded ]] || continue
  attempt sha256sum "$file" >/scratch/sum
  [[ $(</scratch/sum) == "$recorded "* ]] ||
    damaged "$file differs from its checksum. If you edited it on purpose, remove its line from manifest.yml"
  [[ $file != tower.db ]] || dump_is_known=true
done

mkdir /scratch/offer
cp "${saved[@]}" /scratch/offer
cat manifest.yml >/scratch/offer/manifest.yml 2>/dev/null || true
: >/scratch/offer/dump.txt
[[ $SKIP_DATA != true ]] || exit 0
if [[ $dump_is_known == false ]]; then options=(--file=/dev/null); else options=(--list --file=/dev/null); fi
if ! attempt pg_restore "${options[@]}" tower.db; then
  writer=$(sed -n 's/^pg_dump_version: "\([0-9]*\).*/PostgreSQL \1/p' manifest.yml 2>/dev/null || true)
  [[ $(cause) != *"unsupported version"* ]] || refuse JobFailed "$(pg_restore --version) is too old for this dump; \
give this AWXRestore's postgres_image and postgres_image_version an image of ${writer:-the PostgreSQL that made it}"
  damaged "tower.db is cut short or is no dump: $(cause)"
fi
schema=$(schema_of tower.db)
[[ -n $schema ]] || damaged "tower.db has no django_migrations, so it is not a dump of AWX"
migration=$(migration_of tower.db "$schema")
[[ -n $migration ]] || damaged "tower.db is of a database that AWX has never migrated"
{
  echo "schema $schema"
  echo "migration $migration"
  echo "size $(stat -Lc %s tower.db)"
  pg_restore --schema-only --no-owner --file=- tower.db | sed -n 's/^-- Name: \(.*\); Type: SCHEMA; .*/\1/p' |
    { grep -vxF -e "$schema" -e public || true; } | sed 's/^/other-schema /'
  # A few encrypted values, on which the operator tries the secret key.
  rows_of tower.db "$schema" main_credential | samples_in | tail -n 10 | sed 's/^/sample /' | cut -c 1-20000
} >/scratch/offer/dump.txt
