"""Free loopback ports for servers that must be told their port."""

import secrets
import socket

LOOPBACK = "127.0.0.1"
# Below the range that Linux gives to outgoing connections, which could take a port during a restart.
_CANDIDATES = range(12000, 30000)


def free_port() -> int:
    while True:
        port = secrets.choice(_CANDIDATES)
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        return port
