# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxbackups.awx.ansible.com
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
        description: One backup of an AWX's database, Secrets and spec.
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
                description: 'Deprecated: that claim''s namespace.'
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
                description: That claim's storage class.
              backup_storage_requirements:
                x-kubernetes-int-or-string: true
                description: The size of the claim made when `backup_pvc` is not given.
              clean_backup_on_delete:
                type: boolean
                description: Delete the backup's folder with this resource.
              db_management_pod_node_selector:
                type: string
                description: Labels that the working pod's node must have.
              deployment_name:
                type: string
                description: The AWX, in the same namespace.
              image_pull_policy:
                type: string
                enum:
                - Always
                - always
                - Never
                - never
                - IfNotPresent
                - ifnotpresent
                description: When that image is pulled.
                default: IfNotPresent
              no_log:
                type: boolean
                description: 'Upstream''s switch for hiding task output. No effect: secret values are always redacted,
                  and errors always shown.'
                default: true
              pg_dump_suffix:
                type: string
                description: More `pg_dump` options, quoted as in a shell.
              postgres_image:
                type: string
                description: The repository of the image with PostgreSQL's client.
              postgres_image_version:
                type: string
                description: The tag or digest of `postgres_image`.
              postgres_label_selector:
                type: string
                description: Labels of the managed database's pod.
              precreate_partition_hours:
                type: integer
                description: Hours of event partitions to make first, so that jobs do not wait for the dump.
              set_self_labels:
                type: boolean
                description: Put the four `app.kubernetes.io` labels on this resource too.
                default: true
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
                description: The backup's folder.
              observedGeneration:
                type: integer
                description: The generation that the conditions describe.
              conditions:
                type: array
                description: Ready, Reconciling, Stalled and Warning; and upstream's Running, Successful and Failure.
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
