"""What a reconcile costs, beside plain Ansible in the same run. See docs/internals/performance.md."""
