from django.core.management import BaseCommand, call_command


class Command(BaseCommand):
    def handle(self, **_):
        call_command("run_standin", "task")
