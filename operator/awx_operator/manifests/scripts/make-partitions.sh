# Attaching a partition waits for a running dump. The dump is good without them.
timeout 300 awx-manage precreate_partitions --count="$HOURS" || echo "The partitions were not made; going on."
