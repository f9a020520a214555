# The remote `s3:` is configured by variables. $REMOTE is BUCKET/PREFIX.
trimmed() { printf %s "$1" | tr -d ' \t\r\n'; }
if [ -n "${AWS_ACCESS_KEY_ID:-}" ]; then
  AWS_ACCESS_KEY_ID=$(trimmed "$AWS_ACCESS_KEY_ID")
  AWS_SECRET_ACCESS_KEY=$(trimmed "$AWS_SECRET_ACCESS_KEY")
fi
export HOME=/scratch RCLONE_CONFIG=/dev/null RCLONE_CONTIMEOUT=30s RCLONE_TIMEOUT=2m
export RCLONE_RETRIES=2 RCLONE_LOW_LEVEL_RETRIES=3 RCLONE_LOG_FORMAT=nolevel
# remote_name FOLDER: a folder's name is unique only on its claim.
remote_name() { echo "${1##*/}-${BACKUP_UID%%-*}"; }
bucket() {
  attempt rclone "$@" || {
    ! is_full || refuse VolumeFull "The node has no room for the backup from s3://$REMOTE: $(cause)"
    refuse ObjectStoreFailed "s3://$REMOTE: $(cause). Check the fields of s3, and its Secret"
  }
}
