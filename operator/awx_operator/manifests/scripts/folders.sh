# folders_of UID: the finished backups that an AWXBackup has made.
folders_of() {
  { grep -ls "^backup_uid: .\?$1.\?$" /backups/tower-openshift-backup-*/manifest.yml || true; } |
    sed 's|/manifest.yml$||'
}

origin_digest() { echo "origin_digest: \"$(printf %s "$1" | sha256sum | cut -c 1-64)\""; }

# names_origin FILE: whether a manifest in it, sealed or not, is of $ORIGIN.
names_origin() { grep -qsxF -e "origin: \"$ORIGIN\"" -e "$(origin_digest "$ORIGIN")" "$1"; }
