name=${FOLDER#/backups/}
bucket lsf "s3:$REMOTE/$name" --files-only >/scratch/listing
if [ ! -s /scratch/listing ]; then
  bucket lsf "s3:$REMOTE" --dirs-only --dir-slash=false >/scratch/listing
  # The name that a folder had on its claim will do, if only one copy has it.
  sed -n 's/-[0-9a-f]\{8\}$/ &/p' /scratch/listing | { grep -F "$name -" || true; } >/scratch/matches
  if [ "$(wc -l </scratch/matches)" != 1 ] || [ "$(cut -d ' ' -f 1 /scratch/matches)" != "$name" ]; then
    newest=$(sort /scratch/listing | tail -n 3 | xargs)
    refuse BackupMissing "s3://$REMOTE has no folder $name; its newest are: ${newest:-none}"
  fi
  name=$(tr -d ' ' </scratch/matches)
fi
downloaded() { echo "$(du -sm /backups | cut -f 1) MB downloaded"; }
show_progress downloaded
bucket copy "s3:$REMOTE/$name" "$FOLDER" --include "/{$ALL_FILES}"
