"""The operator's listeners, and their certificates."""
