"""Memory that all forks of the warm parent share, so that what one has worked out serves the later ones."""

import hashlib
import mmap
import struct
import zlib

_END = struct.Struct("Q")
# A key's digest, and its value's place, length and checksum.
_SLOT = struct.Struct("16sIII")
_PROBES = 8


class Shelf:
    """It has no lock, since a writer may be killed at any instant. A torn value fails its checksum.

    Once it is full, nothing more is kept. Pages that were never written cost no memory.
    """

    def __init__(self, size: int = 2**24, slots: int = 2**13) -> None:
        self._slots, self._start = slots, _END.size + slots * _SLOT.size
        self._memory = mmap.mmap(-1, self._start + size)

    def get(self, key: bytes) -> bytes | None:
        digest, place = self._slot_for(key)
        if place is None:
            return None
        found, start, length, checksum = _SLOT.unpack_from(self._memory, place)
        value = self._memory[start : start + length]
        return value if found == digest and zlib.crc32(digest + value) == checksum else None

    def put(self, key: bytes, value: bytes) -> None:
        digest, place = self._slot_for(key)
        start = _END.unpack_from(self._memory)[0] or self._start
        if place is not None and start + len(value) <= len(self._memory):
            _END.pack_into(self._memory, 0, start + len(value))
            self._memory[start : start + len(value)] = value
            _SLOT.pack_into(self._memory, place, digest, start, len(value), zlib.crc32(digest + value))

    def _slot_for(self, key: bytes) -> tuple[bytes, int | None]:
        digest = hashlib.blake2b(key, digest_size=16).digest()
        first = int.from_bytes(digest[:4])
        for number in range(first, first + _PROBES):
            place = _END.size + number % self._slots * _SLOT.size
            if self._memory[place : place + len(digest)] in (digest, bytes(len(digest))):
                return digest, place
        return digest, None
