#!/bin/bash
# Takes this pod out of service and waits for its jobs. Each line of progress is a heartbeat.
source "$(dirname "$0")/termination-env"
set -o pipefail

rm -f "$PRE_STOP_MARKER_FILE" "$PRE_STOP_BAILOUT_FILE"
touch "$PRE_STOP_HEARTBEAT_FILE"
if PYTHONUNBUFFERED=1 bash -c "$PRE_STOP_HANDLER" 2>&1 | while read -r line; do
  touch "$PRE_STOP_HEARTBEAT_FILE"
  say "$line"
done; then
  touch "$PRE_STOP_MARKER_FILE"
else
  touch "$PRE_STOP_BAILOUT_FILE"
  give_up "Could not wait for this pod's jobs."
fi
