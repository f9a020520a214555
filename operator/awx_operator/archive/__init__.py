"""What a backup holds, whose it is, and what a restore makes of it."""
