# Stand-ins for the images that an AWX needs, for tests without a registry. One target each.
# They keep the real images' contracts. docs/internals/testing.md says what is real in each.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

# Also stands in for quay.io/centos/centos, of which only the shell and coreutils are used.
FROM ${BASE_IMAGE} AS shell
LABEL org.opencontainers.image.description="A stand-in for tests, not the real image"
COPY apt-install /usr/local/sbin/
RUN apt-install ca-certificates dumb-init python3 python3-cryptography python3-yaml \
 && mkdir -p /etc/pki/ca-trust/extracted/pem /etc/pki/ca-trust/source/anchors /etc/pki/tls/certs \
 && cat /usr/share/ca-certificates/mozilla/*.crt >/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem \
 && ln -s /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/pki/tls/certs/ca-bundle.crt
ENV LANG=C.UTF-8

FROM shell AS redis
RUN useradd --system --uid 999 --user-group redis \
 && apt-install redis-server \
 && install -d -o redis -g redis /data
COPY redis/docker-entrypoint.sh /usr/local/bin/
WORKDIR /data
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["redis-server"]

FROM shell AS postgres
RUN groupadd --system --gid 926 postgres \
 && useradd --system --uid 26 --gid postgres --groups root --home-dir /var/lib/pgsql postgres \
 && install -d -o postgres -g root -m 775 /var/lib/pgsql /var/lib/pgsql/data \
 && mkdir -p /etc/postgresql-common/createcluster.d /opt/app-root/src \
 && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
 && apt-install libnss-wrapper postgresql-15 rsync \
 && install -d -o postgres -g root -m 775 /var/run/postgresql \
 && rm -r /usr/lib/postgresql/15/lib/llvmjit* /usr/lib/postgresql/15/lib/bitcode
COPY postgres/container-entrypoint postgres/run-postgresql /usr/bin/
COPY postgres/check-container /usr/libexec/
ENV PATH=/usr/lib/postgresql/15/bin:/usr/local/bin:/usr/bin:/bin HOME=/var/lib/pgsql PGUSER=postgres
WORKDIR /opt/app-root/src
USER 26
ENTRYPOINT ["container-entrypoint"]
CMD ["run-postgresql"]

# Debian has receptor from release 13 on. The program itself needs no newer libc than that of 12.
FROM shell AS receptor
RUN find /etc/apt -type f -path '*/sources.list*' -exec sed -i s/bookworm/trixie/g {} + \
 && apt-get update -qq \
 && apt-get download -qq -o APT::Sandbox::User=root receptor \
 && dpkg-deb -x receptor_*.deb /unpacked

FROM shell AS ee
RUN apt-install git python3-pip \
 && pip install --quiet --no-cache-dir --break-system-packages ansible-core==2.15.12 ansible-runner==2.4.0
COPY --from=receptor /unpacked/usr/bin/receptor /usr/bin/
COPY ee/update-ca-trust /usr/bin/
# In CentOS, sh is bash.
RUN ln -sf bash /bin/sh \
 && install -d -g root -m 775 /runner \
 && useradd --uid 1000 --gid root --home-dir /runner runner
ENV HOME=/runner
WORKDIR /runner
USER 1000
ENTRYPOINT ["dumb-init", "--"]
CMD ["bash"]

FROM shell AS awx-packages
RUN apt-install nginx-light postgresql-client python3-ldap python3-redis python3-venv supervisor \
      uwsgi-core uwsgi-plugin-python3 \
 && /usr/bin/python3 -m venv --system-site-packages /var/lib/awx/venv/awx \
 && /var/lib/awx/venv/awx/bin/pip install --no-cache-dir \
      ansible-runner==2.4.0 django==4.2.10 django-auth-ldap==4.6.0 psycopg==3.1.18 receptorctl==1.4.4 \
 && install -d -g root -m 775 /var/lib/awx /var/lib/awx/rsyslog /var/run/supervisor /var/run/awx-rsyslog \
      /var/log/nginx /var/lib/nginx \
 && ln -sf /dev/stdout /var/log/nginx/access.log \
 && ln -sf /dev/stderr /var/log/nginx/error.log \
 && ln -sf bash /bin/sh \
 && rm /etc/nginx/nginx.conf \
 && chmod g+w /etc/passwd

FROM awx-packages AS awx
ARG AWX_VERSION=24.6.1
ARG SITE=/var/lib/awx/venv/awx/lib/python3.11/site-packages
COPY awx/awx ${SITE}/awx
COPY awx/etc /etc
COPY awx/bin/awx-manage /var/lib/awx/venv/awx/bin/
COPY awx/bin/launch awx/bin/start-nginx awx/bin/stop-on-fatal awx/bin/wait-for-migrations /usr/local/bin/
RUN echo "${AWX_VERSION}" >${SITE}/awx/VERSION \
 && if dpkg --compare-versions "${AWX_VERSION}" lt 24.6.1; then rm ${SITE}/awx/main/migrations/019[45]_*; fi \
 && /usr/bin/python3 -m compileall -q ${SITE}/awx \
 && ln -s /var/lib/awx/venv/awx/bin/awx-manage /usr/bin/ \
 && for part in web task rsyslog; do ln -s /usr/local/bin/launch "/usr/bin/launch_awx_${part}.sh"; done
ENV HOME=/var/lib/awx AWX_LOGGING_MODE=stdout \
    PATH=/var/lib/awx/venv/awx/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
USER 1000
ENTRYPOINT ["dumb-init", "--"]
CMD []
