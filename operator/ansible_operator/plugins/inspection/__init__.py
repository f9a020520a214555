"""Reads playbooks and roles for `ansible-operator check`, inside Ansible and without running them."""
