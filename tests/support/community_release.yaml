---
# One release of the community chart 3.2.1: a user's values, and what that chart makes of them.
# With COMMUNITY_CHART set to the real chart, a test checks these facts against it.

# What --reuse-values hands on to the next chart, beside the user's values.
defaults:
  AWX:
    enabled: false
    name: awx
    spec: {admin_user: admin}
    postgres: {enabled: false, host: Unset, port: 5678, dbName: Unset, username: admin, password: Unset,
               sslmode: prefer, type: unmanaged}
  rbac: {create: true}
  operator-controller: {}
  operator-controller-containers: {}

values:
  AWX:
    enabled: true
    name: awx-demo
    spec: &given
      service_type: NodePort
      ingress_type: ingress
      hostname: awx.example.org
      projects_persistence: true
      postgres_data_volume_init: true
  customSecrets:
    enabled: true
    admin: {enabled: true, password: "an admin: #1"}
    secretKey: {enabled: true, key: the-only-key, secretName: my-key}
    ingressTls: {enabled: true, selfSignedCert: true}
    ldap: {enabled: true, password: bind-password}
    eePullCredentials: {enabled: true, url: registry.example.org, username: puller, password: pull-password}
    cpPullCredentials:
      enabled: true
      dockerconfig: [{registry: registry.example.org, username: u, password: p&q}]
  customVolumes:
    postgres: {enabled: true, hostPath: /var/lib/ignored}
    projects: {enabled: true, hostPath: /var/lib/projects, size: 1Gi}
  operator-controller-containers:
    # The sidecar has no stand-in, so it sleeps in an image that the node has.
    kube-rbac-proxy: {image: "quay.io/ansible/awx-operator:2.19.1", command: [/tini, --, sleep], args: [infinity]}
    awx-manager: {image: "quay.io/ansible/awx-operator:2.19.1"}

spec:
  <<: *given
  admin_user: admin
  admin_password_secret: awx-demo-admin-password
  secret_key_secret: my-key
  ingress_tls_secret: awx-demo-ingress-tls
  ldap_password_secret: awx-demo-ldap-password
  ee_pull_credentials_secret: awx-demo-ee-pull-credentials
  image_pull_secrets: [awx-demo-cp-pull-credentials]
  postgres_storage_class: awx-demo-postgres-volume
  postgres_storage_requirements: {requests: {storage: 8Gi}}
  projects_existing_claim: awx-demo-projects-claim
  security_context_settings: {runAsUser: 0, runAsGroup: 0, fsGroup: 0, fsGroupChangePolicy: OnRootMismatch}

# By name: the type, the field in which the texts are given, and the texts.
secrets:
  awx-demo-admin-password: [Opaque, data, {password: "an admin: #1"}]
  my-key: [Opaque, stringData, {secret_key: the-only-key}]
  awx-demo-ingress-tls: [kubernetes.io/tls, data, {tls.crt: random, tls.key: random}]
  awx-demo-ldap-password: [Opaque, data, {ldap-password: bind-password}]
  awx-demo-ee-pull-credentials:
    [Opaque, stringData, {url: registry.example.org, username: puller, password: pull-password, ssl_verify: "true"}]
  awx-demo-cp-pull-credentials:
    - kubernetes.io/dockerconfigjson
    - data
    - .dockerconfigjson: '{"auths":{"registry.example.org":{"username":"u","password":"p&q","email":"","auth":"dTpwJnE="}}}'

# By name, which is also the storage class: the size, and the folder on the node.
volumes:
  awx-demo-postgres-volume: [8Gi, /var/lib/pgsql/data/userdata]
  awx-demo-projects-volume: [1Gi, /var/lib/projects]
