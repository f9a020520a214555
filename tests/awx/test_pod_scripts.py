"""The scripts inside the pods, with stand-ins for the programs that they call."""

import os
import socket
import subprocess

import pytest

from awx_operator.manifests.configuration import DRAIN_SCRIPTS
from awx_operator.manifests.deployments import Deployments
from support.awx_containers import run_container, write_program
from support.awx_offline import container, inputs, instance
from support.waiting import consistently, eventually


@pytest.mark.parametrize(
    ("states", "alive"), [("a RUNNING\\nb RUNNING", True), ("a RUNNING\\nb FATAL", False), ("", False)]
)
def test_the_web_liveness_probe_asks_the_web_supervisor(tmp_path, states, alive):
    write_program(tmp_path, "supervisorctl", f'[ "$2" = /etc/supervisord_web.conf ] && printf "{states}"')
    probe = container(Deployments(instance(web_liveness_period=10), inputs()).web(), "demo-web")[
        "livenessProbe"
    ]
    assert (run_container(probe["exec"], inputs(), programs=tmp_path).returncode == 0) is alive


def test_receptor_gets_the_pods_name_and_keeps_what_awx_adds(tmp_path):
    write_program(tmp_path, "receptor", 'cat "$2"')
    (tmp_path / "receptor-default.conf").write_text("tonode: HOSTNAME")
    receptor = container(Deployments(instance(), inputs()).task(), "demo-ee")

    def start():
        return run_container(receptor, inputs(), programs=tmp_path, paths={"/etc/receptor": tmp_path}).stdout

    assert start() == f"tonode: {socket.gethostname()}"
    (tmp_path / "receptor.conf").write_text("with peers")
    assert start() == "with peers"


@pytest.mark.parametrize("signing", [0, 1])
def test_extra_commands_follow_the_certificate_and_cannot_hide_its_failure(tmp_path, signing):
    write_program(tmp_path, "receptor", f'echo "$@"; [ "$1" = --cert-makereq ] || exit {signing}')
    init = container(
        Deployments(instance(init_container_extra_commands="echo extra"), inputs()).task(), "init-receptor"
    )
    done = run_container(init, inputs(), programs=tmp_path, env={"MY_POD_NAME": "demo-task-1"})
    assert "nodeid=demo-task-1 dnsname=demo-task-1" in done.stdout
    assert (done.returncode, "extra" in done.stdout) == (signing, not signing)


@pytest.fixture
def hook(tmp_path):
    for name, text in DRAIN_SCRIPTS.items():
        (tmp_path / name).write_text(text.replace("/var/lib/pre-stop", str(tmp_path)))
    started = []

    def start(name, **variables):
        env = os.environ | dict.fromkeys(["PRE_STOP_STDOUT", "PRE_STOP_STDERR"], str(tmp_path / "log"))
        env |= {"PRE_STOP_RECHECK_SLEEP": "0.02"} | variables
        started.append(subprocess.Popen(["bash", tmp_path / f"termination-{name}"], env=env))
        return started[-1]

    yield start
    (tmp_path / "go").touch()
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("code", [0, 1])
def test_neighbours_stay_until_the_task_container_has_drained(tmp_path, hook, code):
    master = hook(
        "master", PRE_STOP_HANDLER=f"echo busy; until [ -e {tmp_path}/go ]; do sleep 0.02; done; exit {code}"
    )
    waiter = hook("waiter")
    eventually(lambda: (tmp_path / "log").exists())
    consistently(lambda: waiter.poll() is None, duration=0.2)
    (tmp_path / "go").touch()
    assert (master.wait(10), waiter.wait(10)) == (code, code)


def test_a_neighbour_gives_up_on_a_silent_task_container(tmp_path, hook):
    (tmp_path / "heartbeat").touch()
    os.utime(tmp_path / "heartbeat", (0, 0))
    assert hook("waiter").wait(10) == 1
    assert "gone silent" in (tmp_path / "log").read_text()
