# The operator works in this container by exec, and then deletes the pod.
trap '[[ -z ${STAGE:-} ]] || rm -rf "$STAGE"' EXIT
while true; do
  sleep 3600 &
  wait $!
done
