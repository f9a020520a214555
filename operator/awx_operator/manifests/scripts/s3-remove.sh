# Without a status, the folder on the claim tells under which name an upload may have begun.
names=${FOLDER##*/}
[ -n "$names" ] || names=$(folders_of "$BACKUP_UID" | sed 's|.*/||')
for name in $names; do
  bucket cat "s3:$REMOTE/$name" --include /manifest.yml >/scratch/manifest.yml
  if [ -s /scratch/manifest.yml ] && ! grep -q "^backup_uid: .\?$BACKUP_UID" /scratch/manifest.yml; then
    echo "s3://$REMOTE/$name is another backup's, and stays."
    continue
  fi
  bucket delete "s3:$REMOTE/$name" --include '/{tower.db,awx_object,secrets.yml}'
  bucket delete "s3:$REMOTE/$name" --include /manifest.yml
done
