from awx.main.models import Instance
from django.core.management import BaseCommand


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--hostname", required=True)

    def handle(self, hostname, **_):
        if Instance.objects.filter(hostname=hostname).delete()[0]:
            print(f"Instance Removed\nSuccessfully deprovisioned {hostname}\n(changed: True)")
        else:
            print(f"No instance found matching name {hostname}")
