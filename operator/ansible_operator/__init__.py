"""A runtime for Ansible operators: it maps changes of Kubernetes resources to playbook runs."""
