"""The hooks into Ansible that deadlines, retries and events need. Each is needed for a start."""
