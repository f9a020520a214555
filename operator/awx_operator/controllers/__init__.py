"""The steps of each role. They read the cluster, and return changes, findings and status."""
