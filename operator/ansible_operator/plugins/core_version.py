"""Which ansible-core this is."""

from ansible.release import __version__

CORE = tuple(map(int, __version__.split(".")[:2]))
# It rewrote templating, tasks' results and modules' payloads.
SINCE_2_19 = CORE >= (2, 19)
