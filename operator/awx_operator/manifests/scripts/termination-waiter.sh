#!/bin/bash
# Keeps this container alive until the task container has finished its jobs.
source "$(dirname "$0")/termination-env"

began=$(date +%s)
until [[ -e $PRE_STOP_MARKER_FILE ]]; do
  [[ ! -e $PRE_STOP_BAILOUT_FILE ]] || give_up "The task container gave up."
  last_beat=$(stat -c %Y "$PRE_STOP_HEARTBEAT_FILE" 2>/dev/null || echo "$began")
  (($(date +%s) - last_beat <= PRE_STOP_HEARTBEAT_THRESHOLD)) || give_up "The task container has gone silent."
  sleep "$PRE_STOP_RECHECK_SLEEP"
done
say "The task container has finished its jobs."
