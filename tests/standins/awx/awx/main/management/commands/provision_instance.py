import os

from awx.main.models import Instance, InstanceGroup
from django.conf import settings
from django.core.management import BaseCommand, CommandError


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--hostname")
        parser.add_argument(
            "--node_type", default="hybrid", choices=["control", "execution", "hop", "hybrid"]
        )
        parser.add_argument("--uuid", default="")

    def handle(self, hostname, node_type, uuid, **_):
        if not hostname:
            if not settings.AWX_AUTO_DEPROVISION_INSTANCES:
                raise CommandError("AWX_AUTO_DEPROVISION_INSTANCES is off, so --hostname is needed")
            node_type, uuid = "control", settings.SYSTEM_UUID
            for name in ("controlplane", "default"):
                InstanceGroup.objects.get_or_create(name=name, defaults={"policy_instance_percentage": 100})
        Instance.objects.update_or_create(
            hostname=hostname or settings.CLUSTER_HOST_ID,
            defaults={"node_type": node_type, "uuid": uuid, "node_state": "installed"},
        )
        ready = Instance.objects.filter(node_type="control", node_state="ready", enabled=True)
        if os.environ.get("AWX_COMPONENT") == "web" and not ready.exists():
            raise ValueError("No task instances are READY and Enabled.")
        print(f"Successfully registered instance {hostname}")
        print("(changed: True)")
