---
# Every value of the community chart 3.2.1 is here, under the same name.
# Put passwords and keys in quotes: YAML reads 0123, 1.10 and yes as something else.

# The operator's image, by tag or digest. Empty is the one that this chart was released with.
image: ""
# With more than one, the others stand by on other nodes, under a disruption budget.
replicas: 1
# Watches every namespace, and so may read every Secret in the cluster.
allNamespaces: false
# Variables of the operator, such as RELATED_IMAGE_AWX or https_proxy.
environment: {}

rbac:
  create: true

crds:
  # Whether a Job brings outdated CRDs up to date before an install or upgrade. Unset, it follows rbac.create.
  update: null

monitoring:
  # A ServiceMonitor and alert rules. They need the Prometheus Operator.
  prometheus: false
  # A ConfigMap for Grafana's dashboard sidecar.
  grafana: false
  # For these objects, such as the label by which your Prometheus selects them.
  labels: {}

# Merged over the operator's Deployment.
operator-controller: {}
# Merged over its containers, by name. The operator's is awx-manager.
operator-controller-containers: {}
# More objects, as mappings or as text. Each is a template.
extraDeploy: []

AWX:
  enabled: false
  name: awx
  labels: {}
  annotations: {}
  spec:
    admin_user: admin
  # The community chart ran AWX as root. Unset, an AWX that runs so goes on doing it, and a new one does not.
  runAsRoot: null
  # The Secret for an external database. What is left empty keeps the value that the Secret has.
  postgres:
    enabled: false
    secretName: ""
    host: ""
    port: "" # 5432 in a new Secret
    dbName: ""
    username: ""
    password: ""
    sslmode: prefer
    target_session_attrs: any
    type: unmanaged

# Each makes a Secret, and names it in the AWX's spec.
customSecrets:
  enabled: false
  admin: {enabled: false, secretName: "", password: ""}
  secretKey: {enabled: false, secretName: "", key: ""}
  ingressTls: {enabled: false, secretName: "", selfSignedCert: false, certificate: "", key: "", labels: {}}
  routeTls: {enabled: false, secretName: "", certificate: "", key: ""}
  ldapCacert: {enabled: false, secretName: "", crt: ""}
  bundleCacert: {enabled: false, secretName: "", crt: ""}
  ldap: {enabled: false, secretName: "", password: ""}
  eePullCredentials: {enabled: false, secretName: "", url: "", username: "", password: "", sslVerify: true}
  # Each item of dockerconfig has username and password, and may have registry and email.
  cpPullCredentials: {enabled: false, secretName: "", dockerconfig: []}

# Volumes in folders of the node, for a cluster of one node. A volume that exists stays where it is.
customVolumes:
  postgres: {enabled: false, hostPath: "", size: "", accessModes: "", storageClassName: "", reclaimPolicy: Retain}
  # Needs AWX.spec.projects_persistence.
  projects: {enabled: false, hostPath: "", size: "", accessModes: "", storageClassName: "", reclaimPolicy: Retain}
