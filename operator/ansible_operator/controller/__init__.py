"""From a change in the cluster to a run, and from the run to the resource's status."""
