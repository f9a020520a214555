"""Why a workload, a pod, a claim or another resource is not ready."""
