"""Starting a backup or a restore, and following it."""
