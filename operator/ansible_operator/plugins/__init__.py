"""Code that runs inside Ansible. Only `supervision`, `speedups` and `warm_ansible` hook into it."""
