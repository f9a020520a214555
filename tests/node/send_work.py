"""Runs in the task container: sends a playbook through its receptor as AWX does, and prints the outcome.

Its one argument is the JSON of `playbook`, and of the options for receptorctl's `submit_work`.
"""

import io
import json
import sys
import tempfile
from pathlib import Path

import ansible_runner
from receptorctl import ReceptorControl


def main(playbook, **options):
    control = ReceptorControl("/var/run/receptor/receptor.sock")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "project").mkdir()
        Path(folder, "project/play.yml").write_text(json.dumps(playbook))
        payload, events = io.BytesIO(), []
        payload.name = "payload"
        ansible_runner.run(streamer="transmit", _output=payload, private_data_dir=folder, playbook="play.yml")
        unit = control.submit_work(payload=payload.getvalue(), **options)["unitid"]
        results = ReceptorControl("/var/run/receptor/receptor.sock").get_work_results(unit)
        run = ansible_runner.run(
            streamer="process",
            _input=results,
            private_data_dir=folder,
            quiet=True,
            event_handler=events.append,
        )
    detail = control.simple_command(f"work status {unit}")["Detail"]
    control.simple_command(f"work release {unit}")
    output = "\n".join(event.get("stdout", "") for event in events)
    print(json.dumps({"status": run.status, "detail": detail, "output": output}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
