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

# No command removes an address. Nodes that were told to dial an earlier host name get the present one.
awx-manage shell -c '
import os
from awx.main.models import InstanceLink, ReceptorAddress
outside = ReceptorAddress.objects.filter(
    instance__hostname=os.environ["NODE"], protocol="ws", port=443, canonical=False, is_internal=False
)
present = outside.filter(address=os.environ["EXTERNAL_HOST"]).first()
for earlier in outside.exclude(address=os.environ["EXTERNAL_HOST"]):
    if present:
        for link in InstanceLink.objects.filter(target=earlier):
            InstanceLink.objects.get_or_create(source=link.source, target=present)
    earlier.delete()
    print(f"Removed receptor address {earlier.address}")
'
