name=${FOLDER#/backups/}
bucket lsf "s3:$REMOTE/$name" --files-only >/scratch/listing
if [ ! -s /scratch/listing ]; then
  bucket lsf "s3:$REMOTE" --dirs-only --dir-slash=false >/scratch/listing
  newest=$(sort /scratch/listing | tail -n 3 | xargs)
  refuse BackupMissing "s3://$REMOTE has no folder $name; its newest are: ${newest:-none}"
fi
downloaded() { echo "$(du -sm /backups | cut -f 1) MB downloaded"; }
show_progress downloaded
bucket copy "s3:$REMOTE/$name" "$FOLDER" --include '/{tower.db,awx_object,secrets.yml,manifest.yml}'
