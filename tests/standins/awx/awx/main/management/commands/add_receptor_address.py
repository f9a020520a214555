from awx.main.models import Instance
from django.core.management import BaseCommand
from django.db import DatabaseError

SWITCHES = ("canonical", "is_internal", "peers_from_control_nodes")


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--instance", required=True)
        parser.add_argument("--address", required=True)
        parser.add_argument("--port", type=int)
        parser.add_argument("--protocol", default="tcp", choices=["tcp", "ws", "wss"])
        for switch in SWITCHES:
            parser.add_argument(f"--{switch}", action="store_true")

    def handle(self, instance, address, **options):
        try:
            addresses = Instance.objects.get(hostname=instance).receptor_addresses
            if options["canonical"] and addresses.filter(canonical=True).exclude(address=address).exists():
                print(f"Instance {instance} already has a canonical address, skipping")
                return
            fields = {name: options[name] for name in ("port", "protocol", *SWITCHES)}
            addresses.update_or_create(address=address, defaults=fields)
        except (Instance.DoesNotExist, DatabaseError) as error:
            print(f"Error adding receptor address: {error}")  # AWX exits 0 here too.
            return
        scheme = "" if options["protocol"] == "tcp" else "wss://"
        print(f"Successfully added receptor address {scheme}{address}:{options['port']}\n(changed: True)")
