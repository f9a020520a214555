# Generated from operator/awx_operator/spec by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awxmeshingresses.awx.ansible.com
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    helm.sh/resource-policy: keep
spec:
  group: awx.ansible.com
  names:
    kind: AWXMeshIngress
    listKind: AWXMeshIngressList
    plural: awxmeshingresses
    singular: awxmeshingress
  scope: Namespaced
  versions:
  - name: v1alpha1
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
    - name: Host
      type: string
      jsonPath: .spec.external_hostname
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
        description: A receptor hop node inside the cluster, which execution nodes outside it dial.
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
              affinity:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: The pods' affinity and anti-affinity.
              deployment_name:
                type: string
                description: The AWX, in the same namespace.
              external_hostname:
                type: string
                description: 'The name that outside nodes dial. Default: the Route''s host.'
              external_ipaddress:
                type: string
                description: An address to add to the node's certificate.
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
              image_pull_secrets:
                type: array
                description: Secrets with which the pods' images are pulled.
                items:
                  type: string
              ingress_annotations:
                type: string
                description: Annotations of the Ingress or IngressRouteTCP.
              ingress_api_version:
                type: string
                description: 'The API version of the Ingress or IngressRouteTCP. Default: the one that the cluster
                  serves.'
              ingress_class_name:
                type: string
                description: The class of the Ingress.
              ingress_controller:
                type: string
                description: '`nginx` turns on that controller''s TLS passthrough.'
              ingress_type:
                type: string
                enum:
                - none
                - Ingress
                - ingress
                - IngressRouteTCP
                - ingressroutetcp
                - Route
                - route
                - TLSRoute
                - tlsroute
                description: 'What lets outside nodes in. Default: `Route` on OpenShift, else `none`.'
              node_selector:
                type: string
                description: Labels that a pod's node must have.
              route_annotations:
                type: string
                description: Annotations of the Route.
              set_self_owneref:
                type: boolean
                description: Make the AWX this resource's owner, so that both are deleted together.
              tolerations:
                type: string
                description: Taints that the pods accept.
              topology_spread_constraints:
                type: string
                description: How pods are spread over nodes or zones.
            required:
            - deployment_name
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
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
