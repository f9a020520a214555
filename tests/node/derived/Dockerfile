# Another operator, built as the Operator SDK scaffolds one. Its collection is made here, for want of Galaxy.
FROM localhost/ansible-operator:test
COPY greeting.py /tmp/
RUN ansible-galaxy collection init --init-path /tmp example.words \
 && install -D /tmp/greeting.py /tmp/example/words/plugins/filter/greeting.py \
 && ansible-galaxy collection install --offline /tmp/example/words \
 && chmod -R ug+rwx ${HOME}/.ansible
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
