# Brings a backup from the bucket, or from the claim at /vault, to $FOLDER, and opens it if it is sealed.
# Of the large files it brings those in $LARGE_FILES.
name=${FOLDER#/backups/}
home=${REMOTE:+s3:}${REMOTE:-/vault}
: >/scratch/listing
[ -z "${REMOTE:-}" ] && [ ! -d "$home/$name" ] || bucket lsf "$home/$name" --files-only >/scratch/listing
if [ ! -s /scratch/listing ]; then
  bucket lsf "$home" --dirs-only --dir-slash=false >/scratch/folders
  # The name that a folder had on its claim will do, if only one copy has it.
  sed -n 's/-[0-9a-f]\{8\}$/ &/p' /scratch/folders | { grep -F "$name -" || true; } >/scratch/matches
  if [ "$(wc -l </scratch/matches)" != 1 ] || [ "$(cut -d ' ' -f 1 /scratch/matches)" != "$name" ]; then
    newest=$({ grep -vxF "$name" /scratch/folders || true; } | sort | tail -n 3 | xargs) # It may be there, empty.
    refuse BackupMissing "$PLACE has no folder $name; its newest are: ${newest:-none}"
  fi
  name=$(tr -d ' ' </scratch/matches)
  bucket lsf "$home/$name" --files-only >/scratch/listing
fi

from=$home/$name
if grep -q '\.bin$' /scratch/listing; then
  grep -qx manifest.yml.bin /scratch/listing ||
    refuse BackupDamaged "Backup $name cannot be used: it has no manifest.yml.bin, so it was never finished"
  bucket copy "$from" /scratch/sealed --include '/manifest.yml*'
  find_key /scratch/sealed /keys
  [ ! -e /scratch/sealed/manifest.yml ] || cover_of "$manifest" | cmp -s - /scratch/sealed/manifest.yml ||
    refuse BackupDamaged "Backup $name cannot be used: manifest.yml has been changed. It is only a cover, \
so delete it if you trust the rest"
  [ -z "${SEALED_BY:-}" ] || grep -qxF "backup_uid: \"$SEALED_BY\"" "$manifest" ||
    refuse BackupDamaged "Backup $name cannot be used: its files have been replaced by another backup's"
  crypt OPENED "$from" "$key"
  from=opened:
elif [ -n "${SEALED_BY:-}" ]; then
  refuse BackupDamaged "Backup $name cannot be used: it was sealed, and its files have been replaced by readable ones"
fi
downloaded() { echo "$(du -sm /backups | cut -f 1) MB fetched"; }
show_progress downloaded
bucket copy "$from" "$FOLDER" --include "/{$SMALL_FILES}"
# Nothing else tells what an earlier operator's dump holds.
if [ "$NEEDS_FACTS" = true ] && [ "$(grep -csE '^  (dump.txt|tower.db): ' "$FOLDER/manifest.yml")" != 2 ]; then
  LARGE_FILES=${LARGE_FILES:+$LARGE_FILES,}tower.db
fi
[ -z "$LARGE_FILES" ] || bucket copy "$from" "$FOLDER" --include "/{$LARGE_FILES}"
sed 's/\.bin$//' /scratch/listing | while IFS= read -r file; do
  [ -e "$FOLDER/$file" ] || echo "$file"
done >/scratch/left-behind
