---
# Each query names steps of awx_operator.plan.installer.Installer. A wait never sleeps: with a finding
# it ends the run, and a change in the cluster starts the next.
- name: Let the claims outlive the AWX
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'keeping') }}"

- name: Check the spec and the Secrets that it names
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.installer', 'input_findings') }}"

- name: Ask the API server whether it accepts the objects
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'trial') }}"
  check_mode: true
  changed_when: false

- name: Expose AWX
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'exposure') }}"

- name: Record the instance, and generate the Secrets that are absent
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'record', 'secrets') }}"

- name: Bring up the database
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'database') }}"

- name: Write the configuration
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'configuration') }}"

- name: Grow the volumes
  ansible_operator.kube.apply:
    objects: ["{{ item }}"]
  loop: "{{ query('awx_operator.plan.installer', 'growth') }}"
  loop_control:
    label: "{{ item.object.metadata.name }}"
  register: installer_growth
  # A storage class that cannot grow is only a warning, given by the next wait.
  failed_when: false

- name: Settle a restore, and migrate the database
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'restore', 'migration') }}"

- name: Wait for the database and its schema
  ansible_operator.kube.wait:
    findings: >-
      {{ query('awx_operator.plan.installer', 'migration_findings',
               refused_growth=installer_growth.results | map(attribute='msg', default='') | select | join(' ')) }}

- name: Deploy web and task
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'workloads') }}"

- name: Create the admin, and register the execution environments
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.installer', 'initialisation') }}"

- name: Wait for AWX to be up
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.installer', 'health_findings') }}"

- name: Report the version, the URL and the Secrets in use
  ansible_operator.kube.status:
    fields: "{{ lookup('awx_operator.plan.installer', 'status') }}"
