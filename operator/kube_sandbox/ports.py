"""Free loopback ports for servers that must be told their port."""

import secrets
import socket
from collections import deque

LOOPBACK = "127.0.0.1"
# Below the range that Linux gives to outgoing connections, which could take a port during a restart.
_CANDIDATES = range(12000, 30000)
_MOST_RESERVED = 64
_reservations: deque[socket.socket] = deque()


def free_port() -> int:
    """A server takes seconds to listen. Meanwhile no call, in any process, gives the same port."""
    while True:
        port, reservation = secrets.choice(_CANDIDATES), socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0kube-sandbox-port-{port}")  # an abstract name goes with its process
            with socket.socket() as probe:
                probe.bind((LOOPBACK, port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        if len(_reservations) > _MOST_RESERVED:
            _reservations.popleft().close()
        return port
