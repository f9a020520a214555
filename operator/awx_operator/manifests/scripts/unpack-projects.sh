# Into a folder that AWX does not show, so that nothing changes before the restore's switch.
set -o pipefail
trap 'show_progress; rm -rf "$STAGE"' EXIT
rm -rf "$STAGE"
attempt mkdir "$STAGE" || refuse JobFailed "User $(id -u) cannot write to claim $CLAIM: $(cause)"
receive_projects
if ! attempt tar --extract --gzip --file=/scratch/inbox/projects.tar.gz --directory="$STAGE" --no-same-owner --same-permissions; then
  ! is_full || refuse VolumeFull "Claim $CLAIM must hold the old and the restored projects at once, and is full. Grow it"
  refuse JobFailed "The manual projects cannot be unpacked: $(head -n 1 /scratch/errors)"
fi
sync -f "$STAGE"
trap show_progress EXIT
