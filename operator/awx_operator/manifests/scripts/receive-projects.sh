# The operator appends the archive to /scratch/inbox/SUM.part, and then renames that to SUM.whole.

# It leaves projects.tar.gz there, and fails once nothing has come for ten minutes.
receive_projects() {
  local whole seen before='' since=$SECONDS
  show_progress echo "receiving the manual projects"
  while ((SECONDS - since < 600)); do
    for whole in /scratch/inbox/*.whole; do
      [[ -e $whole ]] || continue
      if [[ /scratch/inbox/$(sha256sum <"$whole" | cut -c 1-64).whole == "$whole" ]]; then
        ln "$whole" /scratch/inbox/projects.tar.gz
        return
      fi
      rm "$whole" # The operator then sends it again.
    done
    seen=$(ls -l /scratch/inbox 2>/dev/null || true)
    [[ $seen == "$before" ]] || before=$seen since=$SECONDS
    sleep 0.2
  done
  return 1
}
