"""What long operations share: series of Jobs, the queue for the lock, and results."""
