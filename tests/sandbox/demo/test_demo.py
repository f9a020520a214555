import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil

from kube_sandbox.tools import CACHE_VARIABLE


@contextmanager
def demo(tmp_path, **env):
    with subprocess.Popen(
        [sys.executable, "-m", "awx_operator.demo"],
        env={**os.environ, "TMPDIR": str(tmp_path), "COLUMNS": "200", **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_every_step_happens_and_nothing_is_left(tmp_path):
    with demo(tmp_path) as process:
        output = process.communicate(timeout=200)[0]
    assert process.returncode == 0, output
    for proof in ("awx-demo is Ready", "The Service is back", "Task timed out on attempt 1", "was retried"):
        assert proof in output
    assert not list(tmp_path.iterdir())


def test_ctrl_c_in_mid_run_cleans_up(tmp_path):
    with demo(tmp_path) as process:
        assert any("Run started" in line for line in process.stdout)
        tree = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 130, output
    assert "Traceback" not in output
    assert not [child for child in tree if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert not list(tmp_path.iterdir())


def test_a_step_that_cannot_happen_fails_the_demo_in_one_line(tmp_path):
    (tmp_path / "file").touch()
    with demo(tmp_path, **{CACHE_VARIABLE: str(tmp_path / "file")}) as process:
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert output.splitlines()[-1].strip().startswith("✗ Cannot write to")
