"""What the operator is told: flags, the environment, watches.yaml and the content that it names."""
