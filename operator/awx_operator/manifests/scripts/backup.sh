# Writes a backup aside, checks it, and only then gives it its name. Arguments go to pg_dump.
umask 007
full() { refuse VolumeFull "Claim $CLAIM is full: $(cause). Grow it, or delete old backups"; }
written() { echo "$(($(stat -c %s "$work/tower.db" || echo 0) / 1000000)) MB written"; }
note() { printf '%s: "%s"\n' "$1" "${2//[\"\\]/}" >>/scratch/manifest.yml; }

dump() {
  local version client schema flaw
  version=$(sql "show server_version")
  client=$(pg_dump --version | grep -oE '[0-9]+(\.[0-9]+)?' | head -n 1)
  ((${version%%[!0-9]*} <= ${client%%.*})) || refuse JobFailed "The server is PostgreSQL ${version%% *}, \
and pg_dump $client is too old for it; give this backup's postgres_image and postgres_image_version an image of \
PostgreSQL ${version%%[!0-9]*}"
  note postgres_version "${version%% *}"
  note pg_dump_version "$client"
  # With nothing left out, it tells how much room a restore needs.
  [[ $* == *--exclude* ]] || note database_bytes "$(sql "select pg_database_size(current_database())")"
  [[ $# == 0 || $* == --compress=0 ]] || check_dump_options "$@"
  show_progress written
  attempt pg_dump --clean --create --lock-wait-timeout=600000 --exclude-schema='awx_restore_*' "$@" \
    "$server" --format=custom --file="$work/tower.db" || { ! is_full || full; exit 1; }

  show_progress echo "checking the dump"
  sha256sum "$work/tower.db" >/scratch/tower.db.sum &
  local summing=$!
  attempt pg_restore --file=/dev/null "$work/tower.db" || refuse BackupDamaged "The new dump cannot be read: $(cause)"
  wait $summing
  schema=$(schema_of "$work/tower.db")
  [[ -n $schema ]] ||
    refuse JobFailed "The dump has no django_migrations, so it is not an AWX's; check the database and pg_dump_suffix"
  [[ -n $(migration_of "$work/tower.db" "$schema") ]] || refuse JobFailed "A restore could not read AWX's \
migrations in the dump; check the database, and that pg_dump_suffix has no --inserts or the like"
  {
    key_flaw "$work/tower.db" "$schema"
    schema_flaw "$work/tower.db" "$schema"
    client_flaw "${version%%[!0-9]*}" "${client%%.*}"
  } >/scratch/flaws
  flaw=$(head -n 1 /scratch/flaws)
  # The operator may have known of one already.
  [[ -z $flaw ]] || grep -q '^flaw:' /scratch/manifest.yml || note flaw "$flaw"
  [[ $VERIFY == true ]] || return 0
  show_progress echo "restoring the dump into a scratch server"
  if attempt verify_dump "$work/tower.db" "$schema"; then
    note verification passed
  else
    note verification "failed: $(cause)"
  fi
}

finish() {
  local saved
  read -ra saved <<<"$SAVED_FILES"
  cp "${saved[@]/#//files/}" "$work" && chmod 660 "$work"/* || return
  echo "sha256:" >>/scratch/manifest.yml
  { sha256sum "${saved[@]/#/$work/}" && cat /scratch/tower.db.sum; } |
    sed -E 's|^([0-9a-f]+)  .*/|\1 |; s|^(.*) (.*)|  \2: "\1"|' >>/scratch/manifest.yml || return
  cat /scratch/manifest.yml >"$work/manifest.yml" && sync "$work"/* "$work"
}

folder=$(folders_of "$BACKUP_UID" | head -n 1)
if [[ -z $folder ]]; then
  # An instance has one backup at a time, so these are of pods that were killed.
  rm -rf "/backups/.incomplete-$AWX_UID-"* || true
  work=/backups/.incomplete-$AWX_UID-$BACKUP_UID-$RANDOM
  trap 'show_progress; rm -rf "$work"' EXIT
  attempt mkdir "$work" || { ! is_full || full; refuse JobFailed "User $(id -u) cannot write to claim $CLAIM: \
$(cause). Give that user the volume's root, or use storage that honours fsGroup"; }
  cat /files/manifest.yml >/scratch/manifest.yml
  : >/scratch/tower.db.sum
  [[ $SKIP_DATA == true ]] || dump "$@"
  attempt finish || { ! is_full || full; exit 1; }
  # Another instance's backup may have taken this very second.
  for ((second = STARTED; ; second++)); do
    folder=/backups/tower-openshift-backup-$(date -u -d "@$second" +%Y-%m-%d-%H%M%S)
    [[ ! -e $folder ]] || continue
    mv -T "$work" "$folder" && break
    [[ -e $folder ]] || exit 1
  done
  sync /backups
fi
echo "${folder##*/}" >/scratch/folder
report folder "$folder"
report bytes "$(stat -c %s "$folder/tower.db" 2>/dev/null || echo 0)"
noted() { sed -n "s/^$1: \"\(.*\)\"$/\1/p" "$folder/manifest.yml"; }
report verification "$(noted verification)"
[[ -z $(noted flaw) ]] || report flaw "$(noted flaw)"
echo "The backup is in $folder."
