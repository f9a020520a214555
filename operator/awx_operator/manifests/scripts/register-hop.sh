set -e

# The command exits with 0 even when it fails.
add_address() {
  output=$(awx-manage add_receptor_address --instance "$NODE" --protocol ws "$@")
  echo "$output"
  case $output in *"Error adding"*) return 1 ;; esac
}

awx-manage provision_instance --hostname "$NODE" --node_type hop
add_address --address "$NODE" --port "$PORT" --peers_from_control_nodes --is_internal --canonical
if [ -n "$EXTERNAL_HOST" ]; then
  add_address --address "$EXTERNAL_HOST" --port 443
fi
