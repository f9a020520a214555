# Whether the files in $FOLDER are those that were saved. It leaves that folder as the working one.
set -o pipefail
damaged() { refuse BackupDamaged "Backup ${FOLDER##*/} cannot be used: $1"; }
[[ -x /backups ]] || refuse JobFailed "User $(id -u) cannot read the volume; give that user its root"
if [[ ! -d $FOLDER ]]; then
  newest=$(cd /backups && printf '%s\n' tower-openshift-backup-* | sed '/\*/d' | tail -n 3 | xargs)
  refuse BackupMissing "$PLACE has no folder ${FOLDER#/backups/}; its newest backups are: ${newest:-none}"
fi
cd "$FOLDER" 2>/dev/null || refuse JobFailed "User $(id -u) cannot read $FOLDER; give that user the folder"
[[ ! -e manifest.yml.bin ]] ||
  refuse WrongEncryptionKey "The backup is sealed; name the Secret with its key in encryption_secret"

sum_of() { sed -n "s/^  $1: \"\([0-9a-f]\{64\}\)\".*/\1/p" manifest.yml 2>/dev/null || true; }

# check_file NAME. One that is still in the bucket is checked by the pod that fetches it.
check_file() {
  ! grep -qsxF "$1" /scratch/left-behind || return 0
  [[ $(realpath -m "$1") == "$(realpath /backups)"/* ]] || damaged "$1 is a link that leaves /backups"
  [[ -f $1 || $1 != tower.db ]] || damaged "it has no tower.db; if it was made so, set postgres_skip_data"
  [[ -f $1 ]] || damaged "it has no $1"
  [[ -r $1 ]] || refuse JobFailed "User $(id -u) cannot read $FOLDER/$1; give that user the folder"
  [[ -n $(sum_of "$1") ]] || return 0
  attempt sha256sum "$1" >/scratch/sum
  [[ $(</scratch/sum) == "$(sum_of "$1") "* ]] ||
    damaged "$1 differs from its checksum. If you edited it on purpose, remove its line from manifest.yml"
}

# Leaves the dump's facts in /scratch/dump.txt. A backup that was saved without them is read whole.
learn_facts() {
  local writer
  if [[ -n $(sum_of tower.db) && -n $(sum_of dump.txt) ]]; then
    check_file dump.txt
    cat dump.txt >/scratch/dump.txt
    return
  fi
  if ! attempt scan_dump tower.db; then
    writer=$(sed -n 's/^pg_dump_version: "\([0-9]*\).*/\1/p' manifest.yml 2>/dev/null || true)
    [[ $(cause) != *"unsupported version"* ]] || refuse ClientTooOld "$(pg_restore --version) is too old for this dump; \
give postgres_image and postgres_image_version an image of PostgreSQL ${writer:-18}"
    damaged "tower.db is cut short or is no dump: $(cause)"
  fi
  [[ -n $(scanned_schema) ]] || damaged "tower.db has no django_migrations, so it is not a dump of AWX"
  [[ -n $(scanned_migration) ]] || damaged "tower.db is of a database that AWX has never migrated"
  dump_facts "$(stat -Lc %s tower.db)" >/scratch/dump.txt
}

show_progress echo "checking the backup"
