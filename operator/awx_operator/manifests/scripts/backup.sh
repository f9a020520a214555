# Writes a backup aside, checks it, and only then gives it its name. Arguments go to pg_dump.
umask 007
full() { refuse VolumeFull "Claim $CLAIM is full: $(cause). Grow it, or delete old backups"; }
bytes_in() { stat -c %s "$1"/tower.db* 2>/dev/null | head -n 1 | grep . || echo 0; }
written() { echo "$(($(bytes_in "$work") / 1000000)) MB written"; }
note() { printf '%s: "%s"\n' "$1" "${2//[\"\\]/}" >>/scratch/manifest.yml; }
# The operator may have known of one already.
note_flaw() { [[ -z $1 ]] || grep -q '^flaw:' /scratch/manifest.yml || note flaw "$1"; }

if [[ -d /claim-keys ]]; then
  rclone version >/dev/null || refuse JobFailed "The rclone of its image does not run in PostgreSQL's; use rclone's own image"
  put() { rclone rcat "sealed:$1"; }
  get() { rclone cat "sealed:$1"; }
else
  put() { cat >"$work/$1"; }
  get() { cat "$work/$1"; }
fi

# store NAME [PIPE]: standard input, with its checksum. PIPE gets a copy.
store() {
  mkfifo "/scratch/$1.pipe"
  sha256sum <"/scratch/$1.pipe" | sed -E "s/^([0-9a-f]+).*/  $1: \"\1\"/" >>/scratch/sums &
  tee "/scratch/$1.pipe" "${@:2}" | put "$1" && wait $!
}

# Another core reads the dump as it is written.
dump_and_scan() {
  mkfifo /scratch/scan.pipe
  { scan_dump 2>/scratch/scan-errors || touch /scratch/unreadable; cat >/dev/null; } </scratch/scan.pipe &
  local scanning=$!
  pg_dump --clean --create --lock-wait-timeout=600000 --exclude-schema='awx_restore_*' "$@" "$server" --format=custom |
    store tower.db /scratch/scan.pipe && wait $scanning
}

dump() {
  local version client
  version=$(sql "show server_version")
  client=$(pg_dump --version | grep -oE '[0-9]+(\.[0-9]+)?' | head -n 1)
  ((${version%%[!0-9]*} <= ${client%%.*})) || refuse ClientTooOld "The server is PostgreSQL ${version%% *}, \
and pg_dump $client is too old for it; give postgres_image and postgres_image_version an image of \
PostgreSQL ${version%%[!0-9]*}"
  note postgres_version "${version%% *}"
  note pg_dump_version "$client"
  # With nothing left out, it tells how much room a restore needs.
  [[ $* == *--exclude* ]] || note database_bytes "$(sql "select pg_database_size(current_database())")"
  [[ $# == 0 || $* == --compress=0 ]] || check_dump_options "$@"
  show_progress written
  attempt dump_and_scan "$@" || { ! is_full || full; exit 1; }

  show_progress echo "checking the dump"
  [[ ! -e /scratch/unreadable ]] || refuse BackupDamaged "The new dump cannot be read: $(head -n 1 /scratch/scan-errors)"
  [[ -n $(scanned_schema) ]] ||
    refuse JobFailed "The dump has no django_migrations, so it is not an AWX's; check the database and pg_dump_suffix"
  [[ -n $(scanned_migration) ]] || refuse JobFailed "A restore could not read AWX's \
migrations in the dump; check the database, and that pg_dump_suffix has no --inserts or the like"
  dump_facts "$(bytes_in "$work")" >/scratch/dump.txt
  {
    key_flaw
    schema_flaw
    client_flaw "${version%%[!0-9]*}" "${client%%.*}"
  } >/scratch/flaws
  note_flaw "$(head -n 1 /scratch/flaws)"
  [[ $VERIFY == true ]] || return 0
  show_progress echo "restoring the dump into a scratch server"
  if attempt verify_dump "$(scanned_schema)"; then
    note verification passed
  else
    note verification "failed: $(cause)"
  fi
}

finish() {
  local file
  for file in $SAVED_FILES; do
    cat "/files/$file"* | store "$file" || return # A large one comes in pieces.
  done
  for file in /scratch/dump.txt /scratch/inbox/projects.tar.gz; do
    [[ ! -e $file ]] || store "${file##*/}" <"$file" || return
  done
  { echo "sha256:" && cat /scratch/sums; } >>/scratch/manifest.yml
  put manifest.yml </scratch/manifest.yml || return
  [[ ! -d /claim-keys ]] || cover_of /scratch/manifest.yml >"$work/manifest.yml" || return
  chmod 660 "$work"/* && sync "$work"/* "$work"
}

folder=$(folders_of "$BACKUP_UID" | head -n 1)
if [[ -z $folder ]]; then
  # An instance has one backup at a time, so these are of pods that were killed.
  rm -rf "/backups/.incomplete-$AWX_UID-"* || true
  work=/backups/.incomplete-$AWX_UID-$BACKUP_UID-$RANDOM
  trap 'show_progress; rm -rf "$work"' EXIT
  attempt mkdir "$work" || { ! is_full || full; refuse JobFailed "User $(id -u) cannot write to claim $CLAIM: \
$(cause). Give that user the volume's root, or use storage that honours fsGroup"; }
  [[ ! -d /claim-keys ]] || crypt SEALED "$work" /claim-keys/key
  cat /files/manifest.yml >/scratch/manifest.yml
  [[ $SKIP_DATA == true ]] || dump "$@"
  # Without its projects, a backup is still worth keeping.
  [[ $HAS_PROJECTS != true ]] || receive_projects || note_flaw "ProjectsMissing: the manual projects did not \
reach it. Its Events say why; mend that or set skip_projects, and take another"
  [[ ! -s /scratch/inbox/complaint ]] || note projects_left_out "$(</scratch/inbox/complaint)"
  attempt finish || { ! is_full || full; exit 1; }
  # Another instance's backup may have taken this very second.
  for ((second = STARTED; ; second++)); do
    folder=/backups/tower-openshift-backup-$(date -u -d "@$second" +%Y-%m-%d-%H%M%S)
    [[ ! -e $folder ]] || continue
    mv -T "$work" "$folder" && break
    [[ -e $folder ]] || exit 1
  done
  sync /backups
  manifest=/scratch/manifest.yml
else
  manifest=$folder/manifest.yml
  [[ ! -e $manifest.bin ]] || find_key "$folder" /claim-keys
fi
report folder "$folder"
report bytes "$(bytes_in "$folder")"
noted() { sed -n "s/^$1: \"\(.*\)\"$/\1/p" "$manifest"; }
report verification "$(noted verification)"
[[ -z $(noted flaw) ]] || report flaw "$(noted flaw)"
echo "The backup is in $folder."
