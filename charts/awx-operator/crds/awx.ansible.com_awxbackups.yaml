# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxbackups.awx.ansible.com
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    helm.sh/resource-policy: keep
spec:
  group: awx.ansible.com
  names:
    kind: AWXBackup
    listKind: AWXBackupList
    plural: awxbackups
    singular: awxbackup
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
    - name: Directory
      type: string
      jsonPath: .status.backupDirectory
    - name: Progress
      type: string
      jsonPath: .status.progress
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
        description: One backup of an AWX's database, Secrets, spec and manual projects.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              additional_labels:
                type: array
                description: Keys of this resource's labels to copy onto the objects made for it.
                items:
                  type: string
              backup_pvc:
                type: string
                description: The claim that holds backups.
              backup_pvc_namespace:
                type: string
                description: 'Deprecated: the namespace of `backup_pvc`, which must be this resource''s.'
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
              backup_storage_class:
                type: string
                description: Its storage class.
              backup_storage_requirements:
                x-kubernetes-int-or-string: true
                description: The size of a claim that is made.
              clean_backup_on_delete:
                type: boolean
                description: Delete the backup's folder, and its copy in the bucket, with this resource.
              create_backup_pvc:
                type: boolean
                description: Make `backup_pvc` if it is absent. Without `backup_pvc`, `NAME-backup-claim` is always
                  made.
              db_management_pod_node_selector:
                type: string
                description: 'Labels that the working pod''s node must have. Default: those of the AWX''s task pod.'
              deployment_name:
                type: string
                description: The AWX, in the same namespace.
              encryption_secret:
                type: string
                description: Holds `key`, which seals the backup on the claim. Its other entries are earlier keys.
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
                default: IfNotPresent
              image_pull_secret:
                type: string
                description: 'Deprecated: one more of `image_pull_secrets`.'
              image_pull_secrets:
                type: array
                description: Secrets with which they are pulled, beside the AWX's.
                items:
                  type: string
              no_log:
                type: boolean
                description: 'Upstream''s switch for hiding task output. No effect: secret values are always redacted,
                  and errors always shown.'
                default: true
              pg_dump_suffix:
                type: string
                description: More `pg_dump` options, quoted as in a shell. Those that would spoil the dump are refused.
              postgres_image:
                type: string
                description: 'The repository of the image with PostgreSQL''s programs. Default: one that suits the
                  server or the dump.'
              postgres_image_version:
                type: string
                description: The tag or digest of `postgres_image`.
              postgres_label_selector:
                type: string
                description: 'How upstream finds the database pod. No effect: the database is reached through its
                  Service.'
              postgres_skip_data:
                type: boolean
                description: Leave an external database out, and handle only the rest.
              precreate_partition_hours:
                type: integer
                description: Hours of event partitions to make first, so that jobs do not wait for the dump.
              s3:
                type: object
                description: 'An S3-compatible bucket: a backup is also copied to it, and a restore or drill reads
                  from it.'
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
                    description: 'Holds `key`, which seals the copy before it leaves the cluster. Its other entries
                      are earlier keys, which still open older backups. Default: the `encryption_secret` beside
                      `s3`.'
                  encryption:
                    type: string
                    description: '`none` uploads backups readable, with the key to every credential. Without this
                      or a key, none is uploaded.'
                  image:
                    type: string
                    description: The image, with a tag, that has `rclone` and `sh`.
                  options:
                    type: object
                    description: 'More options of rclone''s S3 backend, such as `server_side_encryption: aws:kms`.
                      Not for secrets.'
                    additionalProperties:
                      type: string
              set_self_labels:
                type: boolean
                description: Put the four `app.kubernetes.io` labels on this resource too.
                default: true
              skip_projects:
                type: boolean
                description: Leave the manual projects out.
              use_db_compression:
                type: boolean
                description: Compress the dump.
              verify:
                type: boolean
                description: Restore the dump into a scratch server in the working pod, and record whether that
                  works.
            required:
            - deployment_name
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              backupClaim:
                type: string
                description: The claim that holds the backup.
              backupDirectory:
                type: string
                description: The backup's folder. It is set only once the backup is whole.
              backupPostgres:
                type: boolean
                description: False if the database was left out.
              s3URL:
                type: string
                description: The copy in the bucket.
              sealed:
                type: boolean
                description: Whether that copy is encrypted.
              sizeBytes:
                type: integer
                description: The size of the dump.
              verified:
                type: boolean
                description: With `verify`, whether the dump could be restored.
              completionTime:
                type: string
                description: When the backup ended. One that is not good has none.
              progress:
                type: string
                description: How far the work is.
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
