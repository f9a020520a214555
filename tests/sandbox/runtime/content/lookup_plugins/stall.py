"""A lookup that notes each call in a file, and never returns from the first so many."""

import os
import threading
from pathlib import Path

from ansible.executor.process import worker
from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, times=1, break_queue=False):
        calls = Path(terms[0])
        with calls.open("a") as file:
            file.write(f"{os.getpid()}\n")
        if len(calls.read_text().split()) <= times:
            if break_queue:
                # What a worker leaves when it dies in the middle of a message.
                queue = worker.current_worker._final_q
                queue._wlock.acquire()
                os.write(queue._writer.fileno(), (1000).to_bytes(4, "big") + b"half")
                os._exit(1)
            threading.Event().wait()
        return ["returned"]
