"""The steps of the backup_schedule role."""
