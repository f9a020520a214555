# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxdrills.awx.ansible.com
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    helm.sh/resource-policy: keep
spec:
  group: awx.ansible.com
  names:
    kind: AWXDrill
    listKind: AWXDrillList
    plural: awxdrills
    singular: awxdrill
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
    - name: Backup
      type: string
      jsonPath: .spec.backup_name
    - name: Seconds
      type: string
      jsonPath: .status.durationSeconds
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
        description: One trial of a backup, or one rehearsal of an upgrade, on a scratch database.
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
              backup_dir:
                type: string
                description: The backup's folder on `backup_pvc` or in `s3`, in place of `backup_name`. `/backups/`
                  may be left out.
              backup_name:
                type: string
                description: The AWXBackup.
              backup_pvc:
                type: string
                description: The claim that holds backups.
              db_management_pod_node_selector:
                type: string
                description: 'Labels that the working pod''s node must have. Default: those of the AWX''s task pod.'
              deployment_name:
                type: string
                description: The AWX, in the same namespace.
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
              encryption_secret:
                type: string
                description: Holds `key`, which seals the backup on the claim. Its other entries are earlier keys.
              image:
                type: string
                description: 'The repository of the AWX image to rehearse. Default: the backup''s.'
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
              image_pull_secrets:
                type: array
                description: Secrets with which they are pulled, beside the AWX's.
                items:
                  type: string
              image_version:
                type: string
                description: 'Rehearse an upgrade to this tag or digest. Default: start the backup''s own image.'
              postgres_image:
                type: string
                description: 'The repository of the image with PostgreSQL''s programs. Default: one that suits the
                  server or the dump.'
              postgres_image_version:
                type: string
                description: The tag or digest of `postgres_image`.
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
              scratch_storage_class:
                type: string
                description: 'Keep the scratch database on a claim of this class, which goes with the pod. Default:
                  on the node''s disk.'
              scratch_storage_size:
                x-kubernetes-int-or-string: true
                description: 'The size of that claim; alone, it asks for one of the default class. Default: twice
                  the database and 2Gi.'
              set_self_labels:
                type: boolean
                description: Put the four `app.kubernetes.io` labels on this resource too.
                default: true
              timeout:
                type: string
                description: The drill fails if loading the backup and starting AWX take longer.
            required:
            - deployment_name
          status:
            type: object
            properties:
              passed:
                type: boolean
                description: The result. It is set only once the drill has ended.
              source:
                type: string
                description: Where the backup was read.
              image:
                type: string
                description: The AWX image that was started.
              rehearsal:
                type: boolean
                description: Whether that is another than the backup's.
              rows:
                type: integer
                description: How many rows were loaded and counted.
              credentials:
                type: integer
                description: How many credentials were decrypted.
              migrations:
                type: integer
                description: How many migrations were applied.
              migrationSeconds:
                type: integer
                description: How long they took.
              durationSeconds:
                type: integer
                description: How long the drill took, from its creation.
              completionTime:
                type: string
                description: When it ended.
              provenTime:
                type: string
                description: The same, if it passed and was no rehearsal.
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
