---
project: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
operator_image: "{{ lookup('env', 'OPERATOR_IMAGE') or undef('Set OPERATOR_IMAGE, or use `make molecule`') }}"
kubectl: "{{ lookup('env', 'KUBECTL') or 'kubectl' }}"
make_variables: [OVERLAY=testing, "NAMESPACE={{ test_namespace }}", "KUBECTL={{ kubectl }}"]
test_namespace: awx-testing
test_label: awx.ansible.com/testing
real_pods: "{{ lookup('env', 'MOLECULE_SCENARIO_NAME') != 'sandbox' }}"
# Real AWX pulls gigabytes of images and migrates for minutes.
ready_seconds: "{{ lookup('env', 'AWX_READY_SECONDS') or 1500 }}"
