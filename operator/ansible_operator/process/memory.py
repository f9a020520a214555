"""Keeps the C heap from holding on to what has been freed."""

import asyncio.sslproto
import ctypes
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_libc = ctypes.CDLL(None)


def keep_heap_compact() -> None:
    # Each connection has such a buffer, of 256 KiB unless told, and each lookout holds a connection.
    asyncio.sslproto.SSLProtocol.max_size = 2**15
    with suppress(AttributeError):  # not glibc
        # Each run has a thread, and a heap for each would never shrink.
        _libc.mallopt(_M_ARENA_MAX, 1)
        # Left alone, this rises with the first large answer, and later ones leave holes in the heap.
        _libc.mallopt(_M_MMAP_THRESHOLD, 2**18)


def give_back() -> None:
    """Return the heap's free pages to the system."""
    with suppress(AttributeError):
        _libc.malloc_trim(0)
