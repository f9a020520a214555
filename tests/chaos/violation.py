"""A broken promise."""

CONVERGENCE, SECRET, BACKUP, DATA = "not converged", "Secret changed", "backup damaged", "data lost"
FINALIZER, PROCESS, CRASH, GROWTH = "finalizer stuck", "process left", "operator crashed", "not flat"
REPLAY, QUEUE = "restore loaded twice", "queue stuck"
KEY, LEAK, UNSAVED = "key lost", "key shown", "changed without a backup"
JOB, HOLD, MISFIT = "job lost", "hold left", "wrong version ran"
HARNESS = "the harness itself failed"


class Violation(Exception):
    def __init__(self, kind, detail):
        super().__init__(kind, detail)
        self.kind = kind

    def __str__(self):
        return ": ".join(self.args)


def raise_first(violations):
    if violations:
        raise violations[0]
