# Another operator, built as the Operator SDK scaffolds one.
FROM localhost/ansible-operator:test
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
