# Shared by the drain hooks. Each PRE_STOP_ value can be set in the container's environment.
: "${PRE_STOP_MARKER_FILE:=/var/lib/pre-stop/drained}"
: "${PRE_STOP_BAILOUT_FILE:=/var/lib/pre-stop/gave-up}"
: "${PRE_STOP_HEARTBEAT_FILE:=/var/lib/pre-stop/heartbeat}"
: "${PRE_STOP_HEARTBEAT_THRESHOLD:=60}"
: "${PRE_STOP_RECHECK_SLEEP:=1}"
: "${PRE_STOP_HANDLER:=awx-manage disable_instance --wait --retry=inf}"
: "${PRE_STOP_LOG_PREFIX:=preStop}"
# The kubelet discards a hook's output, so it goes to the container's log.
: "${PRE_STOP_STDOUT:=/proc/1/fd/1}"
: "${PRE_STOP_STDERR:=/proc/1/fd/2}"

say() { echo "[$PRE_STOP_LOG_PREFIX] $*" >>"$PRE_STOP_STDOUT" || true; }
give_up() {
  echo "[$PRE_STOP_LOG_PREFIX] $*" >>"$PRE_STOP_STDERR"
  exit 1
}
