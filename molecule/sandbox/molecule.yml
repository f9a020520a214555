---
# The default scenario with no cluster: a real API server, and a simulated node that runs no containers.
prerun: false
ansible:
  env:
    KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
    K8S_AUTH_KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
    KUBECTL: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubectl
    AWX_READY_SECONDS: "180"
  playbooks:
    converge: ../default/converge.yml
    verify: ../default/verify.yml
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
