# How a Job speaks to the operator: its last words, and lines of progress in its log.
set -eu
report() { printf '%s=%s\n' "$1" "$2" >>/dev/termination-log; }

# refuse REASON MESSAGE: a second pod would fare no better.
refuse() {
  printf '[%s] %s\n' "$1" "$2" | tee /dev/termination-log >&2
  exit 65
}

# attempt COMMAND...: keeps its errors for `cause`, and does not hold up SIGTERM.
attempt() {
  outcome=0
  "$@" 2>/scratch/errors &
  wait $! || outcome=$?
  cat /scratch/errors >&2
  return $outcome
}
cause() { { grep -iE 'error|fatal' /scratch/errors || cat /scratch/errors; } | head -n 1 | cut -c 1-600; }
is_full() { grep -qiE 'no space left|quota exceeded' /scratch/errors; }

# show_progress COMMAND...: until the next call, or the end.
ticker=
show_progress() {
  # A shell that has only just forked would lose a SIGTERM.
  [ -z "$ticker" ] || { kill -KILL "$ticker" && wait "$ticker"; } 2>/dev/null || true
  ticker=
  [ $# -gt 0 ] || return 0
  while true; do
    echo "Progress: $("$@" 2>/dev/null)"
    sleep 5 >/dev/null 2>&1
  done &
  ticker=$!
}
trap 'exit 143' TERM
trap show_progress EXIT
