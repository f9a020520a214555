"""How an instance is doing."""
