---
# Twenty tasks as an Operator SDK author would write them, with nothing that knows of this runtime.
- name: Look for the password
  kubernetes.core.k8s_info:
    api_version: v1
    kind: Secret
    name: shop

- name: Store the password
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata:
        name: shop
      data:
        PASSWORD: "{{ 'example' | b64encode }}"

- name: Create the service account
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: shop

- name: Create the role
  kubernetes.core.k8s:
    definition:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata:
        name: shop
      rules:
        - {apiGroups: [""], resources: [configmaps], verbs: [get]}

- name: Bind the role
  kubernetes.core.k8s:
    definition:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata:
        name: shop
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop}
      subjects:
        - {kind: ServiceAccount, name: shop}

- name: Configure the database
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: database
      data:
        SHOP: "{{ ansible_operator_meta.name }}"

- name: Deploy the database
  kubernetes.core.k8s:
    apply: true
    template: deployment.yaml.j2
  vars:
    stock_part: database

- name: Expose the database
  kubernetes.core.k8s:
    apply: true
    template: service.yaml.j2
  vars:
    stock_part: database

- name: Read the rollout of the database
  kubernetes.core.k8s_info:
    api_version: apps/v1
    kind: Deployment
    name: database

- name: Configure the api
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: api
      data:
        SHOP: "{{ ansible_operator_meta.name }}"

- name: Deploy the api
  kubernetes.core.k8s:
    apply: true
    template: deployment.yaml.j2
  vars:
    stock_part: api

- name: Expose the api
  kubernetes.core.k8s:
    apply: true
    template: service.yaml.j2
  vars:
    stock_part: api

- name: Read the rollout of the api
  kubernetes.core.k8s_info:
    api_version: apps/v1
    kind: Deployment
    name: api

- name: Configure the web
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: web
      data:
        SHOP: "{{ ansible_operator_meta.name }}"

- name: Deploy the web
  kubernetes.core.k8s:
    apply: true
    template: deployment.yaml.j2
  vars:
    stock_part: web

- name: Expose the web
  kubernetes.core.k8s:
    apply: true
    template: service.yaml.j2
  vars:
    stock_part: web

- name: Read the rollout of the web
  kubernetes.core.k8s_info:
    api_version: apps/v1
    kind: Deployment
    name: web

- name: Route visitors to the web
  kubernetes.core.k8s:
    definition:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: shop
      spec:
        defaultBackend:
          service: {name: web, port: {number: 8080}}

- name: Remove the maintenance page
  kubernetes.core.k8s:
    state: absent
    kind: ConfigMap
    name: maintenance

- name: List the web pods
  kubernetes.core.k8s_info:
    api_version: v1
    kind: Pod
    label_selectors: [app=web]
