from datetime import timedelta

from django.core.management import BaseCommand
from django.db import connection
from django.utils import timezone

HOUR = timedelta(hours=1)


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--count", type=int, default=1)

    def handle(self, count, **_):
        first = timezone.now().replace(minute=0, second=0, microsecond=0)
        with connection.cursor() as cursor:
            for start in (first + HOUR * number for number in range(count)):
                cursor.execute(
                    f"CREATE TABLE IF NOT EXISTS main_jobevent_{start:%Y%m%d_%H} PARTITION OF main_jobevent"
                    f" FOR VALUES FROM ('{start}') TO ('{start + HOUR}')"
                )
                print(f"Created partitions for main_jobevent {start}")
