"""The steps of the backup role."""
