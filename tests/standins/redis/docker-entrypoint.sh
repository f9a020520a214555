#!/bin/sh
# Stand-in. Like the real one, as root it needs CHOWN, SETUID and SETGID.
set -eu
if [ "$1" = redis-server ] && [ "$(id -u)" = 0 ]; then
  find . ! -user redis -exec chown redis {} +
  exec setpriv --reuid redis --regid redis --clear-groups "$@"
fi
exec "$@"
