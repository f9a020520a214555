folder=$(folders_of "$BACKUP_UID" | head -n 1)
[ -n "$folder" ] || refuse BackupMissing "The backup's folder is no longer on its claim; take another"
copy=$REMOTE/$(remote_name "$folder")
from=$folder to=s3:$copy manifest=$folder/manifest.yml
# Sealed files have no checksum to compare, and an earlier try may have had another key.
set -- --checksum
if [ -e "$manifest.bin" ]; then
  find_key "$folder" /claim-keys
  from=opened:
  set -- --ignore-times
fi
if [ -d /bucket-keys ]; then
  crypt SEALED "$to" /bucket-keys/key
  to=sealed:
  set -- --ignore-times
fi
show_progress echo "uploading"
# An earlier try may have left the other form, and a readable file must not stay beside a sealed one.
other="/{$ALL_FILES}.bin"
[ "$to" != sealed: ] || other="/{$ALL_FILES}"
bucket delete "s3:$copy" --filter '- /manifest.yml' --filter "+ $other" --filter '- *'
# The manifest goes last, so a copy that has one is whole.
bucket copy "$from" "$to" "$@" --filter '- /manifest.yml' --filter "+ /{$ALL_FILES}" --filter '- *'
bucket copy "$from" "$to" "$@" --include /manifest.yml
bucket check "$from" "$to" --one-way --include "/{$ALL_FILES}"
if [ "$to" = sealed: ]; then
  cover_of "$manifest" >/scratch/cover
  bucket copyto /scratch/cover "s3:$copy/manifest.yml" --ignore-times
fi
echo "Uploaded to s3://$copy."
