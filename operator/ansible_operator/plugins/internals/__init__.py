"""Every use of ansible-core's and ansible-runner's private parts."""
