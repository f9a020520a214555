---
# Where the objects differ from upstream's on purpose. docs/reference/upstream.md explains each to users.
- object: AWX/*
  path: status.postgresVersion
  reason: A managed database stays on its version until it is asked to move, so the spec does not tell it.
- object: AWX*/*
  path: status.observedGeneration
  reason: Flux, Argo CD and `kubectl wait` need it to tell whether Ready describes the present spec.
- object: AWX*/*
  path: status.conditions[*].message
  reason: This project's CRD keeps the sentence that says why; upstream's prunes it.
- object: AWX/*
  path: status.URL
  reason: "`kubectl get awx` shows the address of an Ingress too, not only of a Route."
- object: StatefulSet/*-postgres-15
  path: spec.template.spec.securityContext.fsGroup*
  reason: Without fsGroup, PostgreSQL cannot write to a fresh volume that belongs to root.
- object: StatefulSet/*-postgres-15
  path: spec.template.spec.containers[postgres].readinessProbe
  reason: Without a probe the database counts as ready while it still refuses connections.
- object: Deployment/*-task
  path: spec.template.spec.initContainers[init-database].command[2]
  defect: true
  reason: It tries the database before it waits, since wait-for-migrations hides a wrong password for ever.
- object: Service/*-service
  path: spec.loadBalancerIP
  reason: Upstream misspells the field, so loadbalancer_ip is lost.
- object: AWXMeshIngress/*
  path: metadata.ownerReferences[*]
  reason: Upstream means to make the AWX its owner, and patches the wrong object.
- object: PersistentVolumeClaim/*
  path: metadata.ownerReferences*
  defect: true
  reason: With an owner, deleting the AWX deletes its manual projects and its metrics.
- object: Deployment/*
  path: spec.template.spec.affinity*
  reason: Web pods, and task pods, prefer different nodes.
