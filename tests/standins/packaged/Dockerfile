# Stand-ins around a conda-forge build, which the context holds as `prefix`. See docs/internals/testing.md.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

# rclone's own image is Alpine, so every tool but rclone is BusyBox's.
FROM ${BASE_IMAGE} AS rclone
RUN apt-get update -qq && apt-get install -yqq --no-install-recommends busybox \
 && mkdir /busybox && busybox --install -s /busybox && ln -sf /busybox/sh /bin/sh
COPY prefix/bin/rclone /busybox/
ENV PATH=/busybox
ENTRYPOINT ["rclone"]

FROM ${BASE_IMAGE} AS seaweedfs
COPY prefix/bin/weed /usr/bin/
ENTRYPOINT ["weed"]

FROM ${BASE_IMAGE} AS postgres-13
# The build knows the folder that it was installed in.
ARG PREFIX
COPY prefix ${PREFIX}
COPY docker-entrypoint.sh /usr/local/bin/
RUN useradd --system --uid 999 --user-group postgres && chmod a+x /root
ENV PATH=${PREFIX}/bin:/usr/local/bin:/usr/bin:/bin
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]

# The stand-in for sclorg's 15, with another version's programs ahead of its own.
FROM quay.io/sclorg/postgresql-15-c9s:latest AS sclorg
ARG PREFIX
USER 0
COPY prefix ${PREFIX}
RUN chmod a+x /root
ENV PATH=${PREFIX}/bin:/usr/local/bin:/usr/bin:/bin
USER 26
