"""The steps of the restore role."""
