folder=/backups/$(cat /scratch/folder)
copy=$REMOTE/$(remote_name "$folder")
show_progress echo "uploading"
# The small files go last, so a copy that has them is whole.
bucket copy "$folder" "s3:$copy" --immutable --checksum --include /tower.db
bucket copy "$folder" "s3:$copy" --immutable --checksum --exclude /tower.db
bucket check "$folder" "s3:$copy" --one-way
echo "Uploaded to s3://$copy."
