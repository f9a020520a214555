# folders_of UID: the finished backups that an AWXBackup has made.
folders_of() {
  { grep -ls "^backup_uid: .\?$1.\?$" /backups/tower-openshift-backup-*/manifest.yml || true; } |
    sed 's|/manifest.yml$||'
}
