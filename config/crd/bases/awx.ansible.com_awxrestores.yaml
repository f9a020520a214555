# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxrestores.awx.ansible.com
spec:
  group: awx.ansible.com
  names:
    kind: AWXRestore
    listKind: AWXRestoreList
    plural: awxrestores
    singular: awxrestore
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
        description: One restore of a backup into a new or existing AWX.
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
              backup_dir:
                type: string
                description: The backup's folder on `backup_pvc`, in place of `backup_name`.
              backup_name:
                type: string
                description: The AWXBackup to restore.
              backup_pvc:
                type: string
                description: The claim that holds backups.
              backup_pvc_namespace:
                type: string
                description: 'Deprecated: that claim''s namespace.'
              backup_source:
                type: string
                enum:
                - Backup CR
                - PVC
                description: Which of those a console form asks for.
              cluster_name:
                type: string
                description: The cluster's DNS domain.
              db_management_pod_node_selector:
                type: string
                description: Labels that the working pod's node must have.
              deployment_name:
                type: string
                description: The AWX, in the same namespace.
              force_drop_db:
                type: boolean
                description: Empty the database first.
                default: false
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
              postgres_image:
                type: string
                description: The repository of the image with PostgreSQL's client.
              postgres_image_version:
                type: string
                description: The tag or digest of `postgres_image`.
              postgres_label_selector:
                type: string
                description: Labels of the managed database's pod.
              restore_resource_requirements:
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
              set_self_labels:
                type: boolean
                description: Put the four `app.kubernetes.io` labels on this resource too.
                default: true
              spec_overrides:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Top-level fields that replace those of the saved spec.
            required:
            - deployment_name
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              restoreComplete:
                type: boolean
                description: Whether the data is back.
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
