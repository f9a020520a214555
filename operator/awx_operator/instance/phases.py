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


class Changing(StrEnum):
    """Of anything that would disturb running jobs: a restart, a stop, an upgrade, or a new key."""

    NONE = ""
    CHECKING = "checking"  # a Job tries the new image and the backup's claim, while AWX serves
    DRAINING = "draining"  # new jobs are held, and the running ones are waited for
    APPLYING = "applying"  # pods are replaced or stopped, while jobs are held
    HALTED = "halted"  # the new task pods do not start, so their rollout is paused and the old ones work
    STOPPING = "stopping"  # web and task are scaled to zero
    BACKING_UP = "backing-up"
    WORKING = "working"  # a Job migrates, re-encrypts or copies the database
    PROVING = "proving"  # the new version starts, with users and jobs kept out
    ROLLING_BACK = "rolling-back"  # an AWXRestore brings the backup back
    RESUMING = "resuming"  # web and task start, while jobs are held


class ChangeEvent(Enum):
    RESTART_WANTED = auto()
    WORK_WANTED = auto()
    WORK_FOUND_BEGUN = auto()  # by an AWX whose state is lost
    CHECKED = auto()
    DRAINED = auto()
    DRAINED_FOR_WORK = auto()
    UNDRAINED = auto()
    STUCK = auto()
    STOPPED = auto()
    BACKED_UP = auto()  # or none is wanted
    WORKED = auto()
    WORKED_WITH_WAY_BACK = auto()
    ENDED = auto()  # it is done, or is wanted no more
    FAILED = auto()  # with the data untouched
    BROKE = auto()  # and the data may be of no version
    RESTORED = auto()
    WAY_BACK_GIVEN_UP = auto()


_C, _H = Changing, ChangeEvent
# Whoever restores a backup over the instance ends its change, since the data is another by then.
_OVERTAKEN = {_H.RESTORED: _C.NONE}
CHANGE = Machine[Changing, ChangeEvent](
    {
        _C.NONE: {
            _H.RESTART_WANTED: _C.DRAINING,
            _H.WORK_WANTED: _C.CHECKING,
            _H.WORK_FOUND_BEGUN: _C.STOPPING,
        },
        _C.CHECKING: {_H.CHECKED: _C.DRAINING, _H.ENDED: _C.NONE, **_OVERTAKEN},
        _C.DRAINING: {
            _H.DRAINED: _C.APPLYING,
            _H.DRAINED_FOR_WORK: _C.STOPPING,
            _H.ENDED: _C.NONE,
            **_OVERTAKEN,
        },
        _C.APPLYING: {_H.UNDRAINED: _C.DRAINING, _H.STUCK: _C.HALTED, _H.ENDED: _C.NONE, **_OVERTAKEN},
        _C.HALTED: {
            _H.RESTART_WANTED: _C.DRAINING,
            _H.WORK_WANTED: _C.CHECKING,
            _H.ENDED: _C.NONE,
            **_OVERTAKEN,
        },
        _C.STOPPING: {
            _H.STOPPED: _C.BACKING_UP,
            _H.UNDRAINED: _C.DRAINING,
            _H.FAILED: _C.RESUMING,
            **_OVERTAKEN,
        },
        _C.BACKING_UP: {_H.BACKED_UP: _C.WORKING, _H.FAILED: _C.RESUMING, **_OVERTAKEN},
        _C.WORKING: {
            _H.WORKED: _C.RESUMING,
            _H.WORKED_WITH_WAY_BACK: _C.PROVING,
            _H.FAILED: _C.RESUMING,
            _H.BROKE: _C.ROLLING_BACK,
            **_OVERTAKEN,
        },
        _C.PROVING: {_H.ENDED: _C.NONE, _H.WORK_WANTED: _C.WORKING, _H.BROKE: _C.ROLLING_BACK, **_OVERTAKEN},
        _C.ROLLING_BACK: {_H.RESTORED: _C.RESUMING, _H.WAY_BACK_GIVEN_UP: _C.WORKING},
        _C.RESUMING: {_H.ENDED: _C.NONE, **_OVERTAKEN},
    }
)
