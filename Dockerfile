# Any Debian-based image with Python 3.11 or later, and its venv module.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
RUN apt-get update -qq && apt-get install -yqq --no-install-recommends tini && python3 -m venv /opt/venv
WORKDIR /src

# Dependencies first, so that a change of code keeps these layers.
COPY constraints.txt pyproject.toml ./
RUN python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
      >requirements.txt \
 && pip install --quiet --constraint constraints.txt --requirement requirements.txt
# One collection out of the `ansible` bundle: pinned with the rest, and no second registry to mirror.
RUN pip install --quiet --constraint constraints.txt --no-deps --no-compile --target /tmp/bundle ansible \
 && collections=$(python3 -c 'import site; print(site.getsitepackages()[0])')/ansible_collections \
 && mkdir -p "$collections/kubernetes" \
 && mv /tmp/bundle/ansible_collections/kubernetes/core "$collections/kubernetes/" \
 && rm -rf /tmp/bundle "$collections/kubernetes/core/docs" "$collections/kubernetes/core/tests" \
 && python3 -m compileall -q "$collections"

COPY . .
# A checkout made under a strict umask must still be readable by any uid.
RUN chmod -R a+rX . && pip install --quiet --no-deps . && pip check

# The runtime without AWX's watches and roles: the base for another operator.
FROM ${BASE_IMAGE} AS ansible-operator
COPY --from=build /usr/bin/tini-static /tini
COPY --from=build /opt/venv /opt/venv
# The official Python images drop the standard library's bytecode, which no pod could write back.
RUN python3 -m compileall -q -x '/(site-packages|test|lib2to3)/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
 && ln -s /opt/venv/bin/ansible-operator /opt/venv/bin/awx-operator /usr/local/bin/ \
 && echo 'ansible:x:1001:0:ansible-operator:/opt/ansible:/usr/sbin/nologin' >>/etc/passwd \
 && install -d -o 1001 -g 0 -m 775 /opt/ansible /opt/ansible/.ansible /opt/ansible/.ansible/tmp \
 && mkdir -p /etc/ansible \
 && printf '%s\n' '[defaults]' 'roles_path = /opt/ansible/roles' 'local_tmp = /tmp' \
      '[galaxy]' 'cache_dir = /dev/shm/galaxy_cache' >/etc/ansible/ansible.cfg
ARG OPERATOR_COMMIT=
ENV HOME=/opt/ansible PATH=/opt/venv/bin:$PATH LANG=C.UTF-8 OPERATOR_COMMIT=${OPERATOR_COMMIT}
WORKDIR /opt/ansible
USER 1001:0
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]
CMD []

FROM ansible-operator AS awx-operator
LABEL org.opencontainers.image.title="awx-operator" \
      org.opencontainers.image.description="A Kubernetes operator for AWX"
COPY --from=build /src/watches.yaml ./
COPY --from=build /src/roles roles
COPY --from=build /src/playbooks playbooks
# Empty means the defaults that are built in.
ARG DEFAULT_AWX_VERSION=
ARG OPERATOR_VERSION=
ENV DEFAULT_AWX_VERSION=${DEFAULT_AWX_VERSION} OPERATOR_VERSION=${OPERATOR_VERSION}
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml", "--reconcile-period=0s"]
