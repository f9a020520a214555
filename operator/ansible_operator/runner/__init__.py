"""Playbook runs: ansible-runner, its events, the run watchdog and the warm start."""
