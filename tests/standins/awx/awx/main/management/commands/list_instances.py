from awx.main.models import Instance, InstanceGroup
from django.core.management import BaseCommand


class Command(BaseCommand):
    def handle(self, **_):
        control = list(Instance.objects.filter(node_type="control"))
        for group in InstanceGroup.objects.order_by("pk"):
            members = control if group.name == "controlplane" else []
            policy = (
                f" policy={group.policy_instance_percentage}%" if group.policy_instance_percentage else ""
            )
            self.show(f"{group.name} capacity={sum(one.capacity for one in members)}{policy}", members)
        if others := Instance.objects.exclude(node_type="control"):
            self.show("ungrouped capacity=0", others)

    def show(self, heading, instances):
        print(f"[{heading}]")
        for instance in instances:
            print(f"\t{instance.hostname} capacity={instance.capacity} node_type={instance.node_type}")
        print()
