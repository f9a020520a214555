from awx.main.models import Instance
from django.conf import settings
from django.core.management import BaseCommand, CommandError


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--hostname", default=settings.CLUSTER_HOST_ID)
        parser.add_argument("--wait", action="store_true")
        parser.add_argument("--retry")
        parser.add_argument("--retry_sleep")

    def handle(self, hostname, wait, **_):
        if not Instance.objects.filter(hostname=hostname).update(enabled=False):
            raise CommandError(f"No instance is named {hostname}")
        print(f"Instance {hostname} has been disabled")
        if wait:
            print("Done waiting for instance' managed jobs to finish!")
