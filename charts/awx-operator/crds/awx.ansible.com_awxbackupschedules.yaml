# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxbackupschedules.awx.ansible.com
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    helm.sh/resource-policy: keep
spec:
  group: awx.ansible.com
  names:
    kind: AWXBackupSchedule
    listKind: AWXBackupScheduleList
    plural: awxbackupschedules
    singular: awxbackupschedule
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
    - name: AWX
      type: string
      jsonPath: .spec.deployment_name
    - name: Schedule
      type: string
      jsonPath: .spec.schedule
    - name: Last good
      type: string
      jsonPath: .status.lastSuccessTime
    - name: Last proof
      type: string
      jsonPath: .status.lastProofTime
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
        description: Makes an AWXBackup at set times, drills some, and deletes old ones.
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
              backup:
                type: object
                description: The other fields of each AWXBackup.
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
              deployment_name:
                type: string
                description: The AWX, in the same namespace.
              drill:
                type: object
                description: The other fields of each AWXDrill.
                properties:
                  scratch_storage_class:
                    type: string
                    description: 'Keep the scratch database on a claim of this class, which goes with the pod. Default:
                      on the node''s disk.'
                  scratch_storage_size:
                    x-kubernetes-int-or-string: true
                    description: 'The size of that claim; alone, it asks for one of the default class. Default:
                      twice the database and 2Gi.'
                  drill_resource_requirements:
                    type: object
                    description: Requests and limits of each container of the drill's pod.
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
                  timeout:
                    type: string
                    description: The drill fails if loading the backup and starting AWX take longer.
              drill_every:
                type: string
                description: 'Drill the newest good backup so often, as in `1w`. Default: never.'
              keep_count:
                type: integer
                description: 'Delete the good backups beyond so many. Default: no limit.'
              keep_for:
                type: string
                description: 'Delete those that are older, as in `5d`. The newest good and the newest proven backup
                  always stay. Default: no limit.'
              schedule:
                type: string
                description: When, as a cron line of five fields, or `@hourly`, `@daily`, `@weekly` or `@monthly`.
              suspend:
                type: boolean
                description: Make no backup or drill, and delete none.
              time_zone:
                type: string
                description: The zone in which `schedule` is read.
            required:
            - deployment_name
            - schedule
          status:
            type: object
            properties:
              lastBackup:
                type: string
                description: The newest good AWXBackup.
              lastSuccessTime:
                type: string
                description: When that one ended.
              lastScheduleTime:
                type: string
                description: The last time for which a backup was started.
              nextScheduleTime:
                type: string
                description: The next one.
              dueTime:
                type: string
                description: The first time that has no good backup yet. In the past, it tells how overdue one is.
              lastProvenBackup:
                type: string
                description: The newest AWXBackup that has passed a drill.
              lastProofTime:
                type: string
                description: When it passed.
              lastProofSeconds:
                type: integer
                description: How long that drill took.
              proofDueTime:
                type: string
                description: With `drill_every`, when the next drill is due. In the past, it tells how overdue a
                  proof is.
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
