"""Talking to a cluster as the person at the keyboard."""
