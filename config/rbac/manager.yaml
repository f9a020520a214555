---
# All the rights that awx-operator 2.19.1 has, so that either image runs under this Role.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: awx-manager-role
rules:
  - apiGroups: [awx.ansible.com]
    resources: ["*"]
    verbs: ["*"]
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - events
      - persistentvolumeclaims
      - pods
      - secrets
      - serviceaccounts
      - services
      - services/finalizers
    verbs: [get, list, watch, create, update, patch, delete]
  # AWX's own Role needs these for its job pods, and an account can grant only what it holds.
  - apiGroups: [""]
    resources: [pods/attach, pods/exec, pods/log]
    verbs: [get, create]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    resourceNames: [awx-operator]
    verbs: [update]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, roles]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [route.openshift.io]
    resources: [routes, routes/custom-host]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [traefik.containo.us, traefik.io]
    resources: [ingressroutetcps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [get, create]
  # Beyond 2.19.1's. Without one of these, only the field that needs it does not work.
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [list, watch, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, tlsroutes]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: awx-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: awx-manager-role
subjects:
  - kind: ServiceAccount
    name: controller-manager
