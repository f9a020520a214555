# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxs.awx.ansible.com
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    helm.sh/resource-policy: keep
spec:
  group: awx.ansible.com
  names:
    kind: AWX
    listKind: AWXList
    plural: awxs
    singular: awx
  scope: Namespaced
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Version
      type: string
      jsonPath: .status.version
    - name: URL
      type: string
      jsonPath: .status.URL
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: 'An AWX instance: its web and task pods, its database and its Secrets.'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
              additional_labels:
                type: array
                description: Keys of this resource's labels to copy onto the objects made for it.
                items:
                  type: string
              admin_email:
                type: string
                description: The address given to that user when it is created.
              admin_password_secret:
                type: string
                description: 'Holds the `password` of the superuser, which is applied whenever it changes. Default:
                  `NAME-admin-password`, generated.'
              admin_user:
                type: string
                description: The superuser to create. An existing user is left as it is.
                default: admin
              affinity:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The pods' affinity and anti-affinity.
              annotations:
                type: string
                description: Annotations of web and task pods.
              api_urlpattern_prefix:
                type: string
                description: Also serve the API under `/api/PREFIX/`.
              api_version:
                type: string
                description: 'The resource''s own API version. No effect: the operator knows its resource''s type.'
              auto_upgrade:
                type: boolean
                description: 'False freezes an instance once it has been ready: nothing is changed, but health is
                  still reported.'
                default: true
              broadcast_websocket_secret:
                type: string
                description: 'Holds `secret`, shared by pods to relay job output. Default: `NAME-broadcast-websocket`,
                  generated.'
              bundle_cacert_secret:
                type: string
                description: Holds `bundle-ca.crt`, authorities to trust beside the system's.
              ca_trust_bundle:
                type: string
                description: The file that verifies the database under `sslmode` `verify-ca` or `verify-full`.
              control_plane_ee_image:
                type: string
                description: The image, with a tag, that runs receptor and project updates.
              control_plane_priority_class:
                type: string
                description: The priority class of web pods, task pods and Jobs.
              create_preload_data:
                type: boolean
                description: Add the demo organization, project and job template to a database without organizations.
                default: true
              csrf_cookie_secure:
                type: string
                description: '`"true"` sends the CSRF cookie over HTTPS only.'
              deployment_type:
                type: string
                description: The product's name in labels and in default names. It cannot change after the install.
              development_mode:
                type: boolean
                description: Mount AWX's source from `/awx_devel` on the node.
              ee_extra_env:
                type: string
                description: More variables for the receptor container.
              ee_extra_volume_mounts:
                type: string
                description: More mounts for the receptor container.
              ee_images:
                type: array
                description: 'The execution environments to register. Default: `awx-ee` at `latest` and at AWX''s
                  default version.'
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: Its name in AWX.
                    image:
                      type: string
                      description: Its image, with a tag.
              ee_pull_credentials_secret:
                type: string
                description: Holds `url`, `username`, `password` and optionally `ssl_verify`, for pulling execution
                  environments.
              ee_resource_requirements:
                type: object
                description: Requests and limits of the receptor container.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              execution_pod_template:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The same for the pods in which AWX runs playbooks, whose container is `worker`. It
                  replaces the pod specification of the container group `default`.
              extra_settings:
                type: array
                description: Lines `setting = value` at the end of `settings.py`.
                items:
                  type: object
                  properties:
                    setting:
                      type: string
                      description: The setting's name, or a subscript of one.
                    value:
                      x-kubernetes-preserve-unknown-fields: true
                      description: A string is Python source, so text needs quotes of its own. Other values are
                        taken as they are.
              extra_settings_files:
                type: object
                description: Python files to mount in `/etc/tower/conf.d`.
                properties:
                  configmaps:
                    type: array
                    description: Files from ConfigMaps.
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          description: The object that holds the file.
                        key:
                          type: string
                          description: The key, which is also the file's name. AWX loads names that end in `.py`.
                  secrets:
                    type: array
                    description: Files from Secrets.
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          description: The object that holds the file.
                        key:
                          type: string
                          description: The key, which is also the file's name. AWX loads names that end in `.py`.
              extra_volumes:
                type: string
                description: More volumes for web and task pods.
              garbage_collect_secrets:
                type: boolean
                description: Generate Secrets so that they are deleted with this resource. The database volume is
                  not.
                default: false
              gateway_annotations:
                type: string
                description: Annotations of that route.
              gateway_parent_refs:
                type: array
                description: The Gateways to which the HTTPRoute or TLSRoute attaches.
                items:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The Gateway's name.
                    namespace:
                      type: string
                      description: 'Its namespace. Default: this resource''s.'
                    sectionName:
                      type: string
                      description: The one listener to attach to.
                    port:
                      type: integer
                      description: The port of the listeners to attach to.
                    group:
                      type: string
                      description: The API group of a parent that is no Gateway.
                    kind:
                      type: string
                      description: The kind of such a parent.
              host_aliases:
                type: array
                description: Entries for the pods' `/etc/hosts`.
                items:
                  type: object
                  properties:
                    ip:
                      type: string
                      description: The address.
                    hostnames:
                      type: array
                      description: Names that resolve to it.
                      items:
                        type: string
              hostname:
                type: string
                description: 'Deprecated: the only host, when `ingress_hosts` is empty.'
              http_proxy:
                type: string
                description: 'The proxy for HTTP, of AWX and its playbooks. Default: the operator''s, for AWX alone.'
              https_proxy:
                type: string
                description: The same for HTTPS.
              idle_deployment:
                type: boolean
                description: Scale web, task and a managed database to zero. Turning it off brings the same counts
                  back.
              image:
                type: string
                description: AWX's repository; needs `image_version`. For a digest, end it with `@sha256`.
              image_pull_policy:
                type: string
                enum:
                - Always
                - always
                - Never
                - never
                - IfNotPresent
                - ifnotpresent
                description: When every container's image is pulled.
                default: IfNotPresent
              image_pull_secret:
                type: string
                description: 'Deprecated: one pull Secret, used in place of `image_pull_secrets`.'
              image_pull_secrets:
                type: array
                description: Secrets with which the pods' images are pulled.
                items:
                  type: string
              image_version:
                type: string
                description: The tag or digest of `image`.
              ingress_annotations:
                type: string
                description: Annotations of the Ingress.
              ingress_api_version:
                type: string
                description: The API version of the Ingress.
              ingress_class_name:
                type: string
                description: The class of the Ingress.
              ingress_controller:
                type: string
                description: '`contour` adds the websocket route that Contour needs.'
              ingress_hosts:
                type: array
                description: One rule of the Ingress, or one host name of the HTTPRoute, for each item.
                items:
                  type: object
                  properties:
                    hostname:
                      type: string
                      description: The host that the rule serves.
                    tls_secret:
                      type: string
                      description: The Secret with that host's certificate.
              ingress_path:
                type: string
                description: The URL prefix under which AWX is served.
              ingress_path_type:
                type: string
                description: How the Ingress matches that path.
              ingress_tls_secret:
                type: string
                description: 'Deprecated: the Secret with the certificate of `hostname`.'
              ingress_type:
                type: string
                enum:
                - none
                - Ingress
                - ingress
                - Route
                - route
                - HTTPRoute
                - httproute
                description: What to put in front of the Service.
              init_container_extra_commands:
                type: string
                description: Shell commands run before each web and task pod starts.
              init_container_extra_volume_mounts:
                type: string
                description: Mounts for those commands.
              init_container_image:
                type: string
                description: The repository for init containers; needs `init_container_image_version`.
              init_container_image_version:
                type: string
                description: The tag or digest of `init_container_image`.
              init_container_resource_requirements:
                type: object
                description: Requests and limits of the init containers.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              init_projects_container_image:
                type: string
                description: The image, with a tag, that prepares the projects volume.
              ipv6_disabled:
                type: boolean
                description: Keep nginx off IPv6, for nodes that lack it.
                default: false
              kind:
                type: string
                description: 'The resource''s own kind. No effect: the operator knows its resource''s type.'
              ldap_cacert_secret:
                type: string
                description: Holds `ldap-ca.crt`, the LDAP server's authority.
              ldap_password_secret:
                type: string
                description: Holds `ldap-password`, the LDAP bind password.
              loadbalancer_class:
                type: string
                description: The load balancer's class.
                default: ''
              loadbalancer_ip:
                type: string
                description: The address to ask of the load balancer.
                default: ''
              loadbalancer_port:
                type: integer
                description: The number of a load balancer's port.
                default: 80
              loadbalancer_protocol:
                type: string
                enum:
                - http
                - https
                description: The name of a load balancer's port. TLS is the load balancer's business.
                default: http
              loadbalancer_source_ranges:
                type: array
                description: The only networks that may reach the load balancer.
                items:
                  type: string
              maintenance_pod_template:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The same for the operator's Jobs, such as migrations and backups. Name their containers
                  as `*`.
              metrics:
                type: boolean
                description: Make a read-only account in AWX, and a ServiceMonitor that scrapes AWX's metrics with
                  it.
              metrics_utility_configmap:
                type: string
                description: 'Your ConfigMap with the program''s variables. Default: `awx-metrics-utility-configmap`.'
              metrics_utility_console_enabled:
                type: boolean
                description: Send usage data to Red Hat's console on the gathering schedule.
                default: false
              metrics_utility_cronjob_gather_schedule:
                type: string
                description: When data is gathered.
                default: '@hourly'
              metrics_utility_cronjob_report_schedule:
                type: string
                description: When the report is built.
                default: '@monthly'
              metrics_utility_enabled:
                type: boolean
                description: Gather usage data and build reports on a schedule.
                default: false
              metrics_utility_image:
                type: string
                description: 'An image, with its tag, that has the program. Default: AWX''s, which lacks it in 24.6.1.'
              metrics_utility_image_pull_policy:
                type: string
                description: 'A pull policy for that image. No effect: `image_pull_policy` applies.'
              metrics_utility_image_version:
                type: string
                description: 'A tag for that image. No effect: the tag belongs in `metrics_utility_image`.'
              metrics_utility_pvc_claim:
                type: string
                description: 'The claim for data and reports. Default: `awx-metrics-utility`.'
              metrics_utility_pvc_claim_size:
                x-kubernetes-int-or-string: true
                description: That claim's size. It can grow.
                default: 5Gi
              metrics_utility_pvc_claim_storage_class:
                type: string
                description: That claim's storage class.
              metrics_utility_secret:
                type: string
                description: Your Secret with more of them.
              metrics_utility_ship_target:
                type: string
                description: 'Where gathered data goes. Default: `directory`, and `crc` for the console.'
              network_policy:
                type: boolean
                description: Let only the traffic that AWX needs reach its pods, its database and its mesh ingresses.
              nginx_client_max_body_size:
                type: integer
                description: The largest request body, in megabytes.
              nginx_listen_queue_size:
                type: integer
                description: 'The backlog of nginx, when over 511. Default: `uwsgi_listen_queue_size`.'
              nginx_worker_connections:
                type: integer
                description: 'Connections of each worker, at least 1024. Default: `uwsgi_listen_queue_size`.'
              nginx_worker_cpu_affinity:
                type: string
                description: '`auto`, or one CPU mask for each worker.'
              nginx_worker_processes:
                type: integer
                description: Workers of nginx in each web pod.
              no_log:
                type: boolean
                description: 'Upstream''s switch for hiding task output. No effect: secret values are always redacted,
                  and errors always shown.'
                default: true
              no_proxy:
                type: string
                description: What is reached without the proxy, beside the cluster's Services and its API server.
              node_selector:
                type: string
                description: Labels that a pod's node must have.
              nodeport_port:
                type: integer
                description: The node port of a NodePort Service; 0 lets the cluster choose.
              old_postgres_configuration_secret:
                type: string
                description: 'Holds the five connection values of a database to copy once into the new, empty one.
                  Default: `NAME-old-postgres-configuration`, if it exists.'
              pg_dump_suffix:
                type: string
                description: More `pg_dump` options for the copy from an old database, quoted as in a shell.
              postgres_annotations:
                type: string
                description: Annotations of the database pod.
              postgres_configuration_secret:
                type: string
                description: 'Holds `host`, `port`, `database`, `username`, `password`, and optionally `sslmode`,
                  `target_session_attrs` and `type`. With `type: managed` the operator runs the database. Default:
                  `NAME-postgres-configuration`, generated.'
              postgres_data_volume_init:
                type: boolean
                description: Prepare the volume as root, for storage that ignores `fsGroup`. Not on OpenShift.
              postgres_extra_args:
                type: array
                description: Arguments for the server.
                items:
                  type: string
              postgres_extra_settings:
                type: array
                description: Parameters for the server. A change restarts it.
                items:
                  type: object
                  properties:
                    setting:
                      type: string
                      description: The parameter.
                    value:
                      type: string
                      description: Its value.
              postgres_extra_volume_mounts:
                type: string
                description: More mounts for the database container and its init container.
              postgres_extra_volumes:
                type: string
                description: More volumes for the database pod.
              postgres_image:
                type: string
                description: PostgreSQL's repository; needs `postgres_image_version`.
              postgres_image_version:
                type: string
                description: The tag or digest of `postgres_image`.
              postgres_init_container_commands:
                type: string
                description: 'The shell commands that prepare it. Default: give the data folder to user 26.'
              postgres_init_container_resource_requirements:
                type: object
                description: 'Requests and limits of the container that runs them. Default: those of the database.'
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              postgres_keep_pvc_after_upgrade:
                type: boolean
                description: 'Whether an older PostgreSQL''s claim stays. No effect: a volume with data is never
                  deleted.'
              postgres_keepalives:
                type: boolean
                description: Send TCP keep-alives on connections that wait for notifications.
                default: true
              postgres_keepalives_count:
                type: integer
                description: Lost keep-alives after which the connection is dropped.
                default: 5
              postgres_keepalives_idle:
                type: integer
                description: Idle seconds before the first keep-alive.
                default: 5
              postgres_keepalives_interval:
                type: integer
                description: Seconds between keep-alives.
                default: 5
              postgres_label_selector:
                type: string
                description: 'How upstream finds the database pod. No effect: the database is reached through its
                  Service.'
              postgres_pod_template:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The same for the managed database, whose container is `postgres`.
              postgres_priority_class:
                type: string
                description: The database pod's priority class.
              postgres_resource_requirements:
                type: object
                description: Requests and limits of the database container.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              postgres_security_context_settings:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The security context of the database container.
              postgres_selector:
                type: string
                description: Labels that the database's node must have.
              postgres_storage_class:
                type: string
                description: The claim's storage class. An empty string asks for a volume without a class.
              postgres_storage_requirements:
                type: object
                description: The size of the database's claim, `8Gi` unless given. It can grow while AWX runs.
                properties:
                  requests:
                    type: object
                    description: The size to ask for.
                    properties:
                      storage:
                        x-kubernetes-int-or-string: true
                        description: A size, such as `20Gi`.
                  limits:
                    type: object
                    description: The largest acceptable size.
                    properties:
                      storage:
                        x-kubernetes-int-or-string: true
                        description: A size, such as `20Gi`.
              postgres_tolerations:
                type: string
                description: Taints that the database pod accepts.
              postgres_version:
                type: integer
                enum:
                - 15
                - 16
                - 18
                description: 'PostgreSQL''s major version. A higher one moves the data to a new server and claim.
                  Default: the version that the database has, and 15 for a new one.'
              projects_existing_claim:
                type: string
                description: 'Use this claim. Default: `NAME-projects-claim`, which stays when this resource is
                  deleted.'
              projects_persistence:
                type: boolean
                description: Keep `/var/lib/awx/projects` on a claim shared by web and task pods.
                default: false
              projects_storage_access_mode:
                type: string
                description: That claim's access mode.
                default: ReadWriteMany
              projects_storage_class:
                type: string
                description: That claim's storage class.
              projects_storage_size:
                x-kubernetes-int-or-string: true
                description: The size of the claim that the operator makes. It can grow.
                default: 8Gi
              projects_use_existing_claim:
                type: string
                enum:
                - _Yes_
                - _No_
                description: 'Whether a form shows `projects_existing_claim`. No effect: it only steers a console
                  form.'
              public_base_url:
                type: string
                description: Replace the user interface by a page that forwards to this URL.
              receptor_log_level:
                type: string
                description: '`debug`, `info`, `warning` or `error`.'
              redis_capabilities:
                type: array
                description: Capabilities added to the redis containers.
                items:
                  type: string
              redis_image:
                type: string
                description: Redis's repository; needs `redis_image_version`.
              redis_image_version:
                type: string
                description: The tag or digest of `redis_image`.
              redis_resource_requirements:
                type: object
                description: Requests and limits of the redis container.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              replicas:
                type: integer
                description: The number of web pods, and of task pods.
                default: 1
              route_annotations:
                type: string
                description: Annotations of the Route.
              route_api_version:
                type: string
                description: The API version of the Route.
              route_host:
                type: string
                description: 'The Route''s host. Default: the router''s choice.'
              route_tls_secret:
                type: string
                description: Holds the Route's `tls.crt`, `tls.key` and optionally `ca.crt`.
              route_tls_termination_mechanism:
                type: string
                enum:
                - Edge
                - edge
                - Passthrough
                - passthrough
                description: Whether the router or the web pod ends TLS.
                default: Edge
              rsyslog_args:
                type: array
                description: Arguments of the rsyslog container.
                items:
                  type: string
              rsyslog_command:
                type: array
                description: Replaces the entry point of the rsyslog container.
                items:
                  type: string
              rsyslog_extra_env:
                type: string
                description: More variables for the rsyslog container.
              rsyslog_extra_volume_mounts:
                type: string
                description: More mounts for the rsyslog container.
              rsyslog_resource_requirements:
                type: object
                description: Requests and limits of the rsyslog container.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              secret_key_secret:
                type: string
                description: 'Holds `secret_key`, which encrypts credentials in the database. Default: `NAME-secret-key`,
                  generated.'
              security_context_settings:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: 'The security context of every pod but the database''s. Beside `runAsNonRoot: true`,
                  `allowPrivilegeEscalation` and `capabilities` are put on each container.'
              service_account_annotations:
                type: string
                description: Annotations of the pods' service account.
              service_annotations:
                type: string
                description: Annotations of the Service.
              service_labels:
                type: string
                description: More labels for the Service.
              service_type:
                type: string
                enum:
                - LoadBalancer
                - loadbalancer
                - ClusterIP
                - clusterip
                - NodePort
                - nodeport
                description: The type of Service `NAME-service`.
              session_cookie_secure:
                type: string
                description: '`"true"` sends the session cookie over HTTPS only.'
              set_self_labels:
                type: boolean
                description: Put the four `app.kubernetes.io` labels on this resource too.
                default: true
              task_affinity:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Replaces `affinity` for task pods.
              task_annotations:
                type: string
                description: Replaces `annotations` for task pods.
              task_args:
                type: array
                description: Arguments of the task container.
                items:
                  type: string
              task_command:
                type: array
                description: Replaces the entry point of the task container.
                items:
                  type: string
              task_extra_env:
                type: string
                description: More variables for the task container.
              task_extra_volume_mounts:
                type: string
                description: More mounts for the task container.
              task_liveness_failure_threshold:
                type: integer
                description: Failed task liveness probes in a row that count as a failure.
                default: 3
              task_liveness_initial_delay:
                type: integer
                description: Seconds before the first task liveness probe.
                default: 5
              task_liveness_period:
                type: integer
                description: Seconds between liveness probes of the task container; 0 means no probe.
                default: 0
              task_liveness_timeout:
                type: integer
                description: Seconds that one task liveness probe may take. It always gets at least 10.
                default: 1
              task_manage_replicas:
                type: boolean
                description: False leaves the number of task pods to an autoscaler.
                default: true
              task_node_selector:
                type: string
                description: Replaces `node_selector` for task pods.
              task_pod_template:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The same for task pods, whose containers are `task`, `ee`, `redis` and `rsyslog`.
              task_privileged:
                type: boolean
                description: Run the task container privileged.
                default: false
              task_readiness_failure_threshold:
                type: integer
                description: Failed task readiness probes in a row that count as a failure.
                default: 3
              task_readiness_initial_delay:
                type: integer
                description: Seconds before the first task readiness probe.
                default: 20
              task_readiness_period:
                type: integer
                description: Seconds between readiness probes of the task container; 0 means no probe.
                default: 0
              task_readiness_timeout:
                type: integer
                description: Seconds that one task readiness probe may take.
                default: 1
              task_replicas:
                type: integer
                description: Replaces `replicas` for task pods.
              task_resource_requirements:
                type: object
                description: Requests and limits of the task container. AWX derives its capacity from the limits;
                  Jobs get them too.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              task_tolerations:
                type: string
                description: Replaces `tolerations` for task pods.
              task_topology_spread_constraints:
                type: string
                description: Replaces `topology_spread_constraints` for task pods.
              termination_grace_period_seconds:
                type: integer
                description: How long a stopping task pod waits for its running jobs.
              tolerations:
                type: string
                description: Taints that the pods accept.
              topology_spread_constraints:
                type: string
                description: How pods are spread over nodes or zones.
              upgrade_backup:
                type: boolean
                description: Back up before an upgrade of AWX or a rotation of its key. Without that, a failed upgrade
                  is not rolled back.
              upgrade_backup_options:
                type: object
                description: The other fields of those AWXBackups, such as `backup_pvc`.
                properties:
                  backup_pvc:
                    type: string
                    description: The claim that holds backups.
                  encryption_secret:
                    type: string
                    description: Holds `key`, which seals the backup on the claim. Its other entries are earlier
                      keys.
                  s3:
                    type: object
                    description: 'An S3-compatible bucket: a backup is also copied to it, and a restore or drill
                      reads from it.'
                    properties:
                      bucket:
                        type: string
                        description: The bucket, which must exist.
                      prefix:
                        type: string
                        description: The path in it under which the backups' folders lie.
                      endpoint:
                        type: string
                        description: 'The server''s URL. Default: Amazon''s.'
                      region:
                        type: string
                        description: The bucket's region.
                      secret:
                        type: string
                        description: Holds `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, and optionally `ca.crt`,
                          the server's authority. Without it, the pod's cloud identity is used.
                      service_account:
                        type: string
                        description: The account of the pods that reach the bucket, for a cloud identity.
                      encryption_secret:
                        type: string
                        description: 'Holds `key`, which seals the copy before it leaves the cluster. Its other
                          entries are earlier keys, which still open older backups. Default: the `encryption_secret`
                          beside `s3`.'
                      encryption:
                        type: string
                        description: '`none` uploads backups readable, with the key to every credential. Without
                          this or a key, none is uploaded.'
                      image:
                        type: string
                        description: The image, with a tag, that has `rclone` and `sh`.
                      options:
                        type: object
                        description: 'More options of rclone''s S3 backend, such as `server_side_encryption: aws:kms`.
                          Not for secrets.'
                        additionalProperties:
                          type: string
                  postgres_image:
                    type: string
                    description: 'The repository of the image with PostgreSQL''s programs. Default: one that suits
                      the server or the dump.'
                  postgres_image_version:
                    type: string
                    description: The tag or digest of `postgres_image`.
                  image_pull_policy:
                    type: string
                    enum:
                    - Always
                    - always
                    - Never
                    - never
                    - IfNotPresent
                    - ifnotpresent
                    description: When the working pod's images are pulled.
                  image_pull_secrets:
                    type: array
                    description: Secrets with which they are pulled, beside the AWX's.
                    items:
                      type: string
                  db_management_pod_node_selector:
                    type: string
                    description: 'Labels that the working pod''s node must have. Default: those of the AWX''s task
                      pod.'
                  set_self_labels:
                    type: boolean
                    description: Put the four `app.kubernetes.io` labels on this resource too.
                  additional_labels:
                    type: array
                    description: Keys of this resource's labels to copy onto the objects made for it.
                    items:
                      type: string
                  backup_pvc_namespace:
                    type: string
                    description: 'Deprecated: the namespace of `backup_pvc`, which must be this resource''s.'
                  postgres_skip_data:
                    type: boolean
                    description: Leave an external database out, and handle only the rest.
                  skip_projects:
                    type: boolean
                    description: Leave the manual projects out.
                  image_pull_secret:
                    type: string
                    description: 'Deprecated: one more of `image_pull_secrets`.'
                  postgres_label_selector:
                    type: string
                    description: How upstream finds the database pod.
                  no_log:
                    type: boolean
                    description: Upstream's switch for hiding task output.
                  create_backup_pvc:
                    type: boolean
                    description: Make `backup_pvc` if it is absent. Without `backup_pvc`, `NAME-backup-claim` is
                      always made.
                  backup_storage_requirements:
                    x-kubernetes-int-or-string: true
                    description: The size of a claim that is made.
                  backup_storage_class:
                    type: string
                    description: Its storage class.
                  backup_resource_requirements:
                    type: object
                    description: Requests and limits of the working pod.
                    properties:
                      requests:
                        type: object
                        description: What the container is sure to get.
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      limits:
                        type: object
                        description: The most that it may use.
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                  clean_backup_on_delete:
                    type: boolean
                    description: Delete the backup's folder, and its copy in the bucket, with this resource.
                  pg_dump_suffix:
                    type: string
                    description: More `pg_dump` options, quoted as in a shell. Those that would spoil the dump are
                      refused.
                  use_db_compression:
                    type: boolean
                    description: Compress the dump.
                  precreate_partition_hours:
                    type: integer
                    description: Hours of event partitions to make first, so that jobs do not wait for the dump.
                  verify:
                    type: boolean
                    description: Restore the dump into a scratch server in the working pod, and record whether that
                      works.
              upgrade_drain_timeout:
                type: string
                description: How long a change holds new jobs while it waits for the running ones. It is then put
                  off until no job runs.
              uwsgi_listen_queue_size:
                type: integer
                description: Requests that may wait for a worker. Over 128 the pod sets the sysctl `net.core.somaxconn`.
              uwsgi_processes:
                type: integer
                description: API workers in each web pod.
              web_affinity:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Replaces `affinity` for web pods.
              web_annotations:
                type: string
                description: Replaces `annotations` for web pods.
              web_args:
                type: array
                description: Arguments of the web container.
                items:
                  type: string
              web_command:
                type: array
                description: Replaces the entry point of the web container.
                items:
                  type: string
              web_extra_env:
                type: string
                description: More variables for the web container.
              web_extra_volume_mounts:
                type: string
                description: More mounts for the web container.
              web_liveness_failure_threshold:
                type: integer
                description: Failed web liveness probes in a row that count as a failure.
                default: 3
              web_liveness_initial_delay:
                type: integer
                description: Seconds before the first web liveness probe.
                default: 5
              web_liveness_period:
                type: integer
                description: Seconds between liveness probes of the web container; 0 means no probe.
                default: 0
              web_liveness_timeout:
                type: integer
                description: Seconds that one web liveness probe may take. It always gets at least 10.
                default: 1
              web_manage_replicas:
                type: boolean
                description: False leaves the number of web pods to an autoscaler.
                default: true
              web_node_selector:
                type: string
                description: Replaces `node_selector` for web pods.
              web_pod_template:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: '`metadata` and `spec` to merge into web pods. The containers are `web`, `redis` and
                  `rsyslog`.'
              web_readiness_failure_threshold:
                type: integer
                description: Failed web readiness probes in a row that count as a failure.
                default: 3
              web_readiness_initial_delay:
                type: integer
                description: Seconds before the first web readiness probe.
                default: 20
              web_readiness_period:
                type: integer
                description: Seconds between readiness probes of the web container; 0 means no probe.
                default: 0
              web_readiness_timeout:
                type: integer
                description: Seconds that one web readiness probe may take.
                default: 1
              web_replicas:
                type: integer
                description: Replaces `replicas` for web pods.
              web_resource_requirements:
                type: object
                description: Requests and limits of the web container.
                properties:
                  requests:
                    type: object
                    description: What the container is sure to get.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                  limits:
                    type: object
                    description: The most that it may use.
                    additionalProperties:
                      x-kubernetes-int-or-string: true
              web_tolerations:
                type: string
                description: Replaces `tolerations` for web pods.
              web_topology_spread_constraints:
                type: string
                description: Replaces `topology_spread_constraints` for web pods.
          status:
            type: object
            properties:
              adminUser:
                type: string
                description: The superuser's name.
              adminPasswordSecret:
                type: string
                description: The Secret with the password that the operator last gave that user.
              secretKeySecret:
                type: string
                description: The Secret with the key that encrypts credentials.
              broadcastWebsocketSecret:
                type: string
                description: The Secret that pods share to relay job output.
              postgresConfigurationSecret:
                type: string
                description: The Secret with the database connection.
              image:
                type: string
                description: The AWX image that was last ready.
              version:
                type: string
                description: The version of AWX in that image.
              URL:
                type: string
                description: Where the Ingress, Route or HTTPRoute serves AWX.
              migratedFromSecret:
                type: string
                description: The Secret of the old database that was copied in.
              postgresVersion:
                type: string
                description: The major version of the database's server, once it is known.
              upgradedPostgresVersion:
                type: string
                description: The major version to which the managed database was upgraded.
              observedGeneration:
                type: integer
                description: The generation that the conditions describe.
              conditions:
                type: array
                description: Ready, Reconciling, Stalled and Warnings; and upstream's Running, Successful and Failure.
                items:
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    lastTransitionTime:
                      type: string
                    observedGeneration:
                      type: integer
                  x-kubernetes-preserve-unknown-fields: true
