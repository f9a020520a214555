"""Waiting for a cluster to get somewhere, or to stay where it is."""

import time


def eventually(check, timeout=30, interval=0.05):
    """The first true value of `check()`. A failed assertion inside it counts as "not yet"."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        overdue = time.monotonic() > deadline
        try:
            if value := check():
                return value
        except AssertionError:
            if overdue:
                raise
        else:
            assert not overdue, f"still {value!r} after {timeout} s"
        time.sleep(interval)


def consistently(check, duration=1, interval=0.05):
    """Fail if `check()` is false at any look during `duration` seconds."""
    __tracebackhide__ = True
    deadline = time.monotonic() + duration
    while time.monotonic() < deadline:
        value = check()
        assert value, f"became {value!r}"
        time.sleep(interval)
