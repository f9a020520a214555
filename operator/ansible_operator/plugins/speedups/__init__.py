"""The hooks into Ansible that only save time. Each turns itself off if it cannot be installed."""
