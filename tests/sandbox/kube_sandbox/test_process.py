import signal
import sys

import psutil
import pytest

from kube_sandbox import SandboxError
from kube_sandbox.process import OperatorProcess
from support.waiting import eventually

PRELUDE = """
import json, os, signal, subprocess, sys, time
def log(msg, **fields): print(json.dumps({"msg": msg, **fields}), file=sys.stderr, flush=True)
"""


def run(script, **options):
    return OperatorProcess([sys.executable, "-c", PRELUDE + script], kubeconfig=None, **options)


def test_logs_are_found_by_message_fields_and_position():
    with run("print('plain'); log('Run', n=1); log('Run', n=2)") as process:
        assert process.wait_for_log("Run", n=2)["n"] == 2
        assert process.wait_for_log("Run")["n"] == 1
        assert process.wait_for_log("Run", since=1)["n"] == 2
        assert process.wait() == 0
        assert "plain\n" in process.output


def test_an_early_end_is_reported_with_the_output():
    with (
        run("sys.exit('no such role')") as process,
        pytest.raises(SandboxError, match=r"(?s)code 1.*no such role"),
    ):
        process.wait_until_ready()


def test_the_callers_cluster_is_not_inherited(monkeypatch):
    monkeypatch.setenv("K8S_AUTH_API_KEY", "ambient")
    with run("log('Env', **os.environ)", env={"EXTRA": "1", "HOME": None}) as process:
        assert process.wait_for_log("Env").keys() & {"K8S_AUTH_API_KEY", "EXTRA", "HOME"} == {"EXTRA"}


def test_metrics_and_probes_are_read_from_the_addresses_that_it_was_given():
    script = """
import prometheus_client as p
for flag in sys.argv[1:3]:
    p.start_http_server(int(flag.rpartition(":")[2]), "127.0.0.1")
runs = p.Counter("runs", "", ["result"])
runs.labels("good").inc(2), runs.labels("bad").inc()
log("Operator is ready"), time.sleep(60)
"""
    with run(script) as process:
        process.wait_until_ready()
        assert [process.metric("runs_total", **labels) for labels in ({}, {"result": "good"})] == [3, 2]
        assert process.probe("/healthz") == 200
        assert process.pss() > 1e6


def test_cpu_time_includes_children_that_have_ended():
    script = """
subprocess.run([sys.executable, "-c", "import time\\nwhile time.process_time() < 0.5: pass"])
log("Done"), time.sleep(60)
"""
    with run(script) as process:
        process.wait_for_log("Done")
        assert process.descendants() == []
        assert process.cpu_seconds() >= 0.45


def test_stop_kills_a_tree_that_ignores_sigterm():
    script = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen(["sleep", "60"], start_new_session=True)
log("Started"), time.sleep(60)
"""
    with run(script) as process:
        process.wait_for_log("Started")
        (child,) = process.descendants()
        assert process.stop(timeout=0.2) == -signal.SIGKILL
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert not process.scratch.exists()
