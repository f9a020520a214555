name=$(cat /scratch/folder)
show_progress echo "uploading"
# The small files go last, so a copy that has them is whole.
bucket copy "/backups/$name" "s3:$REMOTE/$name" --immutable --checksum --include /tower.db
bucket copy "/backups/$name" "s3:$REMOTE/$name" --immutable --checksum --exclude /tower.db
bucket check "/backups/$name" "s3:$REMOTE/$name" --one-way
echo "Uploaded to s3://$REMOTE/$name."
