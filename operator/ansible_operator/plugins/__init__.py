"""Code that runs inside Ansible. Only `internals` touches its private parts."""
