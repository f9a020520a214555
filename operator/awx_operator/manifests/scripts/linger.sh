# The operator works in this container by exec, and then deletes the pod.
trap '[[ -z ${STAGE:-} ]] || rm -rf "$STAGE"' EXIT
while [[ -d ${STAGE:-/} ]]; do
  sleep 2 &
  wait $!
done
refuse JobFailed "The unpacked projects were deleted; they are unpacked again"
