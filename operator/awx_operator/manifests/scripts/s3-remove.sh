name=${FOLDER##*/}
if [ -z "$name" ]; then
  # An unfinished backup may have begun its upload. Its folder must go even if the bucket is out of reach.
  folder=$(folders_of "$BACKUP_UID" | head -n 1)
  [ -n "$folder" ] || exit 0
  name=$(remote_name "$folder")
  refuse() { exit 0; }
fi
bucket delete "s3:$REMOTE/$name" --include '/{tower.db,awx_object,secrets.yml,manifest.yml}'
