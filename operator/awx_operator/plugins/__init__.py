"""The Ansible face of the plans."""
