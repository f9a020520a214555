"""What is observed of one AWX: its state, lock, Secrets and storage."""
