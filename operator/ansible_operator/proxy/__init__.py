"""The roles' only way to the cluster."""
