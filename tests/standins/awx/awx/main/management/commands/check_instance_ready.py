from awx.main.models import Instance
from django.conf import settings
from django.core.management import BaseCommand, CommandError


class Command(BaseCommand):
    def handle(self, **_):
        if Instance.objects.get(hostname=settings.CLUSTER_HOST_ID).node_state != "ready":
            raise CommandError("Instance is not ready")
