# The dump is here and sound. The operator annotates this pod once AWX has stopped.
show_progress
until [[ -s /turn/ticket ]]; do sleep 0.1; done
