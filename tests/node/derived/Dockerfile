# Another operator, built as the Operator SDK scaffolds one. Its collection is made here, for want of Galaxy.
FROM localhost/ansible-operator:test
# What other operators' Dockerfiles expect of their base.
USER root
RUN /usr/local/bin/python3 -c 'import ansible, kubernetes' && python3 -m pip --version
USER ${USER_UID}
RUN test "$(id -un)" = "${USER_NAME}" \
 && ansible --version | grep 'core 2\.18\.' \
 && python3 -c 'import site; assert site.ENABLE_USER_SITE' \
 && cp /etc/ansible/ansible.cfg /tmp/more.cfg && echo 'forks = 7' >>/tmp/more.cfg \
 && ANSIBLE_CONFIG=/tmp/more.cfg ansible-config dump --only-changed | grep 'FORKS.* = 7'
COPY greeting.py /tmp/
RUN ansible-galaxy collection init --init-path /tmp example.words \
 && install -D /tmp/greeting.py /tmp/example/words/plugins/filter/greeting.py \
 && ansible-galaxy collection install --offline /tmp/example/words \
 && chmod -R ug+rwx ${HOME}/.ansible
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
RUN ansible-operator check
