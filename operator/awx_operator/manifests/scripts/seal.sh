# A sealed file is NAME.bin, in the format of rclone's crypt. Keys go only through pipes and variables.
export HOME=/scratch RCLONE_CONFIG=/dev/null RCLONE_LOG_FORMAT=nolevel
[ ! -x /scratch/lent/rclone ] || PATH=/scratch/lent:$PATH

# crypt NAME PLACE KEYFILE: makes the remote `name:`.
crypt() {
  obscured=$(tr -d '\r\n' <"$3" | sed 's/^[[:space:]]*//; s/[[:space:]]*$//' | rclone obscure -)
  export "RCLONE_CONFIG_$1_TYPE=crypt" "RCLONE_CONFIG_$1_REMOTE=$2" "RCLONE_CONFIG_$1_PASSWORD=$obscured"
  export "RCLONE_CONFIG_$1_FILENAME_ENCRYPTION=off"
}

# find_key FOLDER KEYS: sets $key to the file in KEYS that opens its manifest, and $manifest to the opened one.
find_key() {
  manifest=/scratch/opened-manifest
  [ -d "$2" ] || refuse WrongEncryptionKey "The backup is sealed; name the Secret with its key in $KEY_FIELD"
  for key in "$2/key" "$2"/*; do
    [ -s "$key" ] || continue
    crypt OPENED "$1" "$key"
    # A file that is cut down to its header opens with any key.
    if rclone cat opened:manifest.yml >$manifest 2>/dev/null && grep -q '^backup_uid: ' $manifest; then return; fi
  done
  refuse WrongEncryptionKey "No key in the Secret that $KEY_FIELD names opens the backup. Add the one that \
sealed it, under any name; if it is there, the backup's manifest.yml.bin has been changed"
}

# cover_of MANIFEST: all that can be read of a sealed backup. Deleting one needs it, and must need no key.
cover_of() {
  echo 'sealed: "rclone crypt"'
  grep '^backup_uid: ' "$1"
  origin_digest "$(sed -n 's/^origin: "\(.*\)"$/\1/p' "$1")"
}
