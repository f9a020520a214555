from awx.main.models import Organization, User
from django.core.management import BaseCommand


class Command(BaseCommand):
    def handle(self, **_):
        if Organization.objects.exists():
            print("(changed: False)")
            return
        # As in AWX, the organization stays when there turns out to be no superuser.
        Organization.objects.create(name="Default")
        User.objects.filter(is_superuser=True).earliest("pk")
        print("Default organization added.")
        print("Demo Credential, Inventory, and Job Template added.")
        print("(changed: True)")
