"""The second migration that images before 24.6.1 lack. Tests can make it slow, or make it fail."""

import time

from django.conf import settings
from django.db import migrations


def take_time(*_):
    time.sleep(settings.STANDIN_MIGRATION_SECONDS)
    if settings.STANDIN_MIGRATION_FAILS:
        raise RuntimeError("STANDIN_MIGRATION_FAILS is set")


class Migration(migrations.Migration):
    dependencies = (("main", "0194_alter_inventorysource_source_and_more"),)
    operations = (migrations.RunPython(take_time),)
