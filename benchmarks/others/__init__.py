"""Another project's operator, under this runtime and under plain ansible-playbook."""
