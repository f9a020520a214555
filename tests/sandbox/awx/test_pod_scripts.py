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


def supervised(part, **spec):
    return container(getattr(Deployments(instance(**spec), inputs()), part)(), f"demo-{part}")


@pytest.mark.parametrize("part", ["web", "task"])
@pytest.mark.parametrize(
    ("answer", "started", "alive"),
    [
        ("group:a   RUNNING   pid 7, uptime 0:01:00\\nb   RUNNING   pid 8, uptime 0:01:00", True, True),
        ("a   RUNNING   pid 7, uptime 0:01:00\\nb   STARTING", False, True),
        ("a   STARTING\\nb   BACKOFF   Exited too quickly", False, False),
        ("a   RUNNING   pid 7, uptime 0:01:00\\nb   FATAL   can't find command 'RUNNING'", False, False),
        ("unix:///var/run/supervisor/supervisor.sock no such file", False, False),
        ("", False, False),
    ],
)
def test_the_probes_ask_the_containers_own_supervisor(tmp_path, part, answer, started, alive):
    write_program(tmp_path, "supervisorctl", f'[ "$2" = /etc/supervisord_{part}.conf ] && printf "{answer}"')
    probes = supervised(part, **{f"{part}_liveness_period": 10})
    for kind, passes in (("livenessProbe", alive), ("startupProbe", started)):
        assert (run_container(probes[kind]["exec"], inputs(), programs=tmp_path).returncode == 0) is passes


@pytest.mark.parametrize("part", ["web", "task"])
def test_only_a_container_with_a_liveness_probe_gets_time_to_start(part):
    assert "startupProbe" not in supervised(part, **{f"{part}_readiness_period": 10})
    startup = supervised(part, **{f"{part}_liveness_period": 1})["startupProbe"]
    assert startup["periodSeconds"] * startup["failureThreshold"] >= 600


@pytest.mark.parametrize(("given", "seconds"), [({}, 10), ({"task_liveness_timeout": 45}, 45)])
def test_supervisorctl_gets_time_to_answer_on_a_busy_node(given, seconds):
    probes = supervised("task", task_liveness_period=10, **given)
    assert probes["livenessProbe"]["timeoutSeconds"] == probes["startupProbe"]["timeoutSeconds"] == seconds


def test_the_trust_store_is_extracted_into_a_named_folder(tmp_path):
    """Newer builds of update-ca-trust need that unless they run as root; older ones need the subfolders."""
    write_program(tmp_path, "update-ca-trust", f'echo "$@" $(ls {tmp_path}/out)')
    given = inputs(ca_bundle={"bundle-ca.crt": "certificate"})
    init = container(Deployments(instance(), given).web(), "init-bundle-ca-trust")
    paths = {"/etc/pki/ca-trust/extracted": tmp_path / "out"}
    done = run_container(init, given, programs=tmp_path, paths=paths)
    assert done.stdout == f"extract --output {tmp_path}/out edk2 java openssl pem\n"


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
