"""What ansible-runner starts in place of ansible-playbook: it has the warm parent fork the real one.

It runs with `python -IS` for every reconcile, so it imports next to nothing.
Usage: shim.py SOCKET_FOLDER ARGUMENT...
"""

import _socket
import marshal
import posix
import select
import sys

SOCKET_NAME = "warm.sock"
EXIT_LOST = 250


def main() -> int:
    request = marshal.dumps((sys.argv[2:], posix.getcwd()))
    posix.chdir(sys.argv[1])  # a socket's path may be no longer than 107 bytes
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    connection.connect(SOCKET_NAME)
    terminal = (1).to_bytes(4, sys.byteorder)
    connection.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, terminal)])
    waiting = select.poll()
    waiting.register(connection.fileno(), select.POLLIN)
    waiting.register(1, select.POLLHUP)  # the operator has died
    if all(descriptor == 1 for descriptor, _ in waiting.poll()):
        return EXIT_LOST
    return (connection.recv(1) or [EXIT_LOST])[0]


if __name__ == "__main__":
    posix._exit(main())
