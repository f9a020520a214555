from django.core.management import BaseCommand
from django.db import connection


class Command(BaseCommand):
    def handle(self, **_):
        with connection.cursor() as cursor:
            cursor.execute("SELECT version()")
            return f"Database Version: {cursor.fetchone()[0]}"
