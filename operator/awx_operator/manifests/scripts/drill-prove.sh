# In AWX's image. No task process starts, so no job, schedule or notification can.
last_error() { grep -E '^[A-Za-z_.]*(Error|Exception|Violation)\b' /scratch/errors | tail -n 1 | cut -c 1-600 | grep . || cause; }
# The server's death says nothing about the backup.
unless_cut_off() { ! grep -qE 'server closed|connection (is bad|failed|is lost)|shutting down|EOF detected' /scratch/errors || exit 1; }
until [[ -e /drill/serving ]]; do
  ((SECONDS < 660)) || { echo "The scratch server did not start." >&2; exit 1; }
  sleep 0.2
done

show_progress echo "migrating"
began=$SECONDS
if ! PYTHONUNBUFFERED=1 attempt awx-manage migrate --noinput >/scratch/applied; then
  unless_cut_off
  ! is_full || refuse VolumeFull "The drill's volume is full; raise scratch_storage_size"
  last=$(grep -oE 'Applying [A-Za-z0-9_.]*[A-Za-z0-9]' /scratch/applied | tail -n 1 || true)
  refuse MigrationFailed "$IMAGE cannot migrate this data: ${last:+$last: }$(last_error)"
fi
report migration_seconds $((SECONDS - began))
report migrations "$(grep -c 'Applying ' /scratch/applied || true)"

show_progress echo "starting AWX and decrypting the credentials"
launch_awx_web.sh >/scratch/web.log 2>&1 &
if ! attempt awx-manage shell -c "$1" >/scratch/proof; then
  unless_cut_off
  tail -n 50 /scratch/web.log
  said=$(sed -n 's/^refuse //p' /scratch/proof)
  [[ -z $said ]] || refuse "${said%% *}" "${said#* }"
  refuse DrillFailed "$IMAGE does not work on this data: $(last_error)"
fi
sed -n 's/^report //p' /scratch/proof >>/dev/termination-log
