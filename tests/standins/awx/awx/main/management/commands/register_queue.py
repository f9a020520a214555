from awx.main.models import InstanceGroup
from django.core.management import BaseCommand


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--queuename", required=True)

    def handle(self, queuename, **_):
        _, created = InstanceGroup.objects.get_or_create(name=queuename)
        print("Creating instance group" if created else "Instance Group already registered", queuename)
