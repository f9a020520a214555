#!/usr/bin/python
"""A module that notes each call in a file, and misbehaves on the first so many."""

import os
import signal
import sys
import time

from ansible.module_utils.basic import AnsibleModule


def note(path, pid):
    with open(path, "a") as file:  # noqa: PTH123
        file.write(f"{pid}\n")
    with open(path) as file:  # noqa: PTH123
        return len(file.readlines())


def sleep_for_ever():
    time.sleep(3600)


def spin():
    while True:
        pass


def read_stdin():
    os.dup2(os.pipe()[0], 0)  # the real one is at its end, so a read of it returns at once
    sys.stdin.read()


def stop():
    os.kill(os.getpid(), signal.SIGSTOP)


def ignore_sigterm():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sleep_for_ever()


def daemonise(path):
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            for descriptor in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            note(path, os.getpid())
            sleep_for_ever()
        os._exit(0)
    os.wait()
    while not os.path.exists(path):  # noqa: PTH110
        time.sleep(0.01)


def main():
    spec = {
        "calls": {"required": True},
        "how": {"default": "sleep_for_ever"},
        "times": {"type": "int", "default": 1},
        "daemon": {},
        "secret": {},
    }
    module = AnsibleModule(spec)
    calls, how = module.params["calls"], module.params["how"]
    if note(calls, os.getpid()) <= module.params["times"]:
        if module.params["daemon"]:
            daemonise(module.params["daemon"])
        if how == "fail":
            module.fail_json(msg=f"refused {module.params['secret']}", rc=3)
        if how == "flood":
            module.exit_json(said="0123456789" * 10**7)
        if how != "succeed":
            globals()[how]()
    module.exit_json(changed=False)


if __name__ == "__main__":
    main()
