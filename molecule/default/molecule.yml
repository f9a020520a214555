---
# Runs against the cluster that the kubeconfig names, which must be able to run OPERATOR_IMAGE.
prerun: false
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
