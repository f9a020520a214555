---
# The default scenario in a new kind cluster, with the real AWX images. Needs Docker and kind.
prerun: false
ansible:
  env:
    KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
    K8S_AUTH_KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
  playbooks:
    converge: ../default/converge.yml
    verify: ../default/verify.yml
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
