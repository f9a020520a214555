"""Changes that would disturb running jobs: restarts, stops, upgrades of AWX, and a new secret key."""
