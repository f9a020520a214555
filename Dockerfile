# An image with Python 3.11 or later and its venv module, based on Debian; or one of UBI 9, which gets Python 3.12.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS base
USER 0
RUN if installer=$(command -v microdnf || command -v dnf); then \
      "$installer" install -y python3.12 && "$installer" clean all && ln -sf /usr/bin/python3.12 /usr/local/bin/python3; \
    elif [ ! -e /usr/local/bin/python3 ]; then ln -s "$(command -v python3)" /usr/local/bin/python3; fi

# Dependencies first, so that a change of code keeps these layers.
FROM base AS libraries
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
WORKDIR /src
# UBI has no tini. dumb-init does the same, and takes the same `--`.
RUN /usr/local/bin/python3 -m venv /opt/venv \
 && if command -v apt-get; then \
      apt-get update -qq && apt-get install -yqq --no-install-recommends tini && cp /usr/bin/tini-static /tini; \
    else pip install --quiet --target /tmp/init dumb-init==1.2.5.post1 && cp /tmp/init/bin/dumb-init /tini; fi
COPY constraints.txt pyproject.toml release/add-core.sh ./
COPY cores cores
RUN python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
      | grep -v '^ansible-core' >requirements.txt \
 && pip install --quiet --constraint constraints.txt --requirement requirements.txt

FROM libraries AS source
COPY . .
# A checkout made under a strict umask must still be readable by any uid.
RUN chmod -R a+rX . && pip wheel --quiet --no-deps --wheel-dir /wheels .

# The minor version that the Go runtime's image has, for which other operators' roles were written.
FROM libraries AS ansible-operator-venv
ARG ANSIBLE_CORE=2.18
RUN sh add-core.sh "$ANSIBLE_CORE"
COPY --from=source /wheels /wheels
RUN pip install --quiet --no-deps /wheels/* && pip check

FROM libraries AS awx-operator-venv
ARG ANSIBLE_CORE=2.19
RUN sh add-core.sh "$ANSIBLE_CORE"
COPY --from=source /wheels /wheels
RUN pip install --quiet --no-deps /wheels/* && pip check

FROM base AS runtime
COPY --from=libraries /tini /tini
# The official Python images drop the standard library's bytecode, which no pod could write back.
# Others' Dockerfiles run /usr/local/bin/python3 and expect the libraries, and append to ansible.cfg's [defaults].
RUN python3 -m compileall -q -x '/(site-packages|test|lib2to3)/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
 && site=$(/usr/local/bin/python3 -c 'import site; print(site.getsitepackages()[0])') && mkdir -p "$site" \
 && /usr/local/bin/python3 -c 'import sys; print("/opt/venv/lib/python%d.%d/site-packages" % sys.version_info[:2])' >"$site/operator.pth" \
 && ln -s /opt/venv/bin/ansible-operator /opt/venv/bin/awx-operator /usr/local/bin/ \
 && echo 'ansible:x:1001:0:ansible-operator:/opt/ansible:/usr/sbin/nologin' >>/etc/passwd \
 && install -d -o 1001 -g 0 -m 775 /opt/ansible /opt/ansible/.ansible /opt/ansible/.ansible/tmp \
 && mkdir -p /etc/ansible \
 && echo 'localhost ansible_connection=local' >/etc/ansible/hosts \
 && printf '%s\n' '[galaxy]' 'cache_dir = /dev/shm/galaxy_cache' \
      '[defaults]' 'roles_path = /opt/ansible/roles' 'local_tmp = /tmp' >/etc/ansible/ansible.cfg
ARG OPERATOR_COMMIT=
ENV HOME=/opt/ansible USER_NAME=ansible USER_UID=1001 PATH=/opt/venv/bin:$PATH LANG=C.UTF-8 OPERATOR_COMMIT=${OPERATOR_COMMIT}
WORKDIR /opt/ansible
CMD []

# The runtime without AWX's watches and roles: the base for another operator.
FROM runtime AS ansible-operator
COPY --from=ansible-operator-venv /opt/venv /opt/venv
# So that roles find what a derived image installs with dnf, the base's pip or `pip install --user`.
RUN sed -i 's/^include-system-site-packages = false/include-system-site-packages = true/' /opt/venv/pyvenv.cfg
USER 1001:0
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]

FROM runtime AS awx-operator
LABEL org.opencontainers.image.title="awx-operator" \
      org.opencontainers.image.description="A Kubernetes operator for AWX"
COPY --from=awx-operator-venv /opt/venv /opt/venv
COPY --from=source /src/watches.yaml ./
COPY --from=source /src/roles roles
COPY --from=source /src/playbooks playbooks
USER 1001:0
# Empty means the defaults that are built in.
ARG DEFAULT_AWX_VERSION=
ARG OPERATOR_VERSION=
ENV DEFAULT_AWX_VERSION=${DEFAULT_AWX_VERSION} OPERATOR_VERSION=${OPERATOR_VERSION}
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml", "--reconcile-period=0s"]
