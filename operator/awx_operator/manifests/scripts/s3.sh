# The remote `s3:` is configured by variables. $REMOTE is BUCKET/PREFIX.
trimmed() { printf %s "$1" | tr -d ' \t\r\n'; }
if [ -n "${AWS_ACCESS_KEY_ID:-}" ]; then
  AWS_ACCESS_KEY_ID=$(trimmed "$AWS_ACCESS_KEY_ID")
  AWS_SECRET_ACCESS_KEY=$(trimmed "$AWS_SECRET_ACCESS_KEY")
fi
export RCLONE_CONTIMEOUT=30s RCLONE_TIMEOUT=2m RCLONE_RETRIES=2 RCLONE_LOW_LEVEL_RETRIES=3
# remote_name FOLDER: a folder's name is unique only on its claim.
remote_name() { echo "${1##*/}-${BACKUP_UID%%-*}"; }
bucket() {
  attempt rclone "$@" || {
    ! is_full || refuse VolumeFull "The node has no room for the backup from $PLACE: $(cause)"
    ! grep -qE 'authenticate decrypted|bad magic|truncated block|too short to be encrypted' /scratch/errors ||
      refuse BackupDamaged "A sealed file has been changed or cut short: $(cause)"
    [ -n "${REMOTE:-}" ] || refuse JobFailed "User $(id -u) cannot read $PLACE: $(cause)"
    refuse ObjectStoreFailed "$PLACE: $(cause). Check the fields of s3, and its Secret"
  }
}
