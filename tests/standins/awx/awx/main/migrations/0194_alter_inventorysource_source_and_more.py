"""The first migration that images before 24.6.1 lack. Its change stays when the next one fails."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = (("main", "0001_initial"),)
    operations = (migrations.RunSQL("UPDATE main_credentialtype SET description = 'migrated'"),)
