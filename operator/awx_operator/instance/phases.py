"""The long operations on an instance that have phases. The values are what is stored."""

from enum import Enum, StrEnum, auto

from awx_operator.core.machine import Machine


class Restoring(StrEnum):
    STOPPING = "stopping"  # web and task are being scaled to zero
    LOADING = "loading"  # a Job sets the old tables aside, and loads the dump
    SWITCHING = "switching"  # the Secrets and the spec become the backup's
    SWITCHED = "switched"  # a Job drops the old tables
    UNDOING = "undoing"  # a Job puts them back
    ENDED = ""  # the lock is released


class RestoreEvent(Enum):
    STOPPED = auto()
    LOADED = auto()  # or there is no data to load
    COMMITTED = auto()  # the AWX names this restore as its last
    ABORTED = auto()  # the load has failed, or the AWXRestore is changed or gone
    SETTLED = auto()


_P, _E = Restoring, RestoreEvent
# The commit is a write to the AWX, which may cross an abort or come from a copy. It always wins.
RESTORE = Machine[Restoring, RestoreEvent](
    {
        _P.STOPPING: {
            _E.STOPPED: _P.LOADING,
            _E.LOADED: _P.SWITCHING,
            _E.COMMITTED: _P.SWITCHED,
            _E.ABORTED: _P.UNDOING,
        },
        _P.LOADING: {_E.LOADED: _P.SWITCHING, _E.COMMITTED: _P.SWITCHED, _E.ABORTED: _P.UNDOING},
        _P.SWITCHING: {_E.COMMITTED: _P.SWITCHED, _E.ABORTED: _P.UNDOING},
        _P.SWITCHED: {_E.SETTLED: _P.ENDED},
        _P.UNDOING: {_E.COMMITTED: _P.SWITCHED, _E.SETTLED: _P.ENDED},
        _P.ENDED: {},
    }
)


class Upgrading(StrEnum):
    """Of a managed database that moves to a newer PostgreSQL."""

    NONE = ""
    COPYING = "copying"  # AWX is stopped, and a Job copies the data
    COPIED = "copied"  # the Secret may be pointed at the new server
    DONE = "done"


class UpgradeEvent(Enum):
    OLDER_NEEDED = auto()  # the Secret names the older server, or only that has data
    COPY_ENDED = auto()
    OLDER_GONE = auto()
    NEW_VOLUME = auto()  # the new server has lost what was copied
    RESTORED = auto()


_U, _V = Upgrading, UpgradeEvent
POSTGRES_UPGRADE = Machine[Upgrading, UpgradeEvent](
    {
        _U.NONE: {_V.OLDER_NEEDED: _U.COPYING},
        _U.COPYING: {_V.COPY_ENDED: _U.COPIED, _V.OLDER_GONE: _U.NONE, _V.RESTORED: _U.NONE},
        _U.COPIED: {_V.OLDER_GONE: _U.DONE, _V.NEW_VOLUME: _U.COPYING, _V.RESTORED: _U.NONE},
        # Something has put the old Secret back. The old data is stale by now, and is not copied again.
        _U.DONE: {_V.OLDER_NEEDED: _U.COPIED, _V.NEW_VOLUME: _U.NONE},
    }
)
