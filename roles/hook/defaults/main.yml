---
# What has happened, for the tasks to read.
hook_event: "{{ hook_due.event }}"
