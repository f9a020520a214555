import sys

from awx.main.models import InstanceGroup
from django.core.management import BaseCommand


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--queuename", required=True)

    def handle(self, queuename, **_):
        if not InstanceGroup.objects.filter(name=queuename).delete()[0]:
            print("Instance group doesn't exist")
            sys.exit(1)
        print("Instance Group Removed\n(changed: True)")
