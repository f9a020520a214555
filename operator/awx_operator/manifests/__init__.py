"""Pure functions from a spec and its inputs to Kubernetes objects."""
