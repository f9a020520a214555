from awx.main.models import User
from django.core.management import BaseCommand, CommandError


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--username")
        parser.add_argument("--password")

    def handle(self, username, password, **_):
        if not (username and password):
            raise CommandError("password required" if username else "username required")
        user = User.objects.get(username=username)
        if user.check_password(password):
            return "Password not updated"
        user.set_password(password)
        user.save()
        return "Password updated"
