"""Playbooks through the task pod's real receptor. AWX is the stand-in, so the test sends them itself."""

import json
from pathlib import Path

import pytest
import yaml

from awx_operator.core.objects import manifest
from node import execution_node
from node.lab import STANDIN_NAMES
from support.awx import MeshIngress
from support.waiting import eventually

pytestmark = pytest.mark.node

SENDER = Path(__file__).with_name("send_work.py").read_text()
TASKS = [
    {"command": "uname --nodename", "register": "uname"},
    {"debug": {"msg": "It ran on {{ uname.stdout }}."}},
]
PLAYBOOK = [{"hosts": "localhost", "gather_facts": False, "tasks": TASKS}]
ADDRESSES = "select address || ':' || port from main_receptoraddress order by 1"
LINK_TO_THE_DOOR = """insert into main_instancelink (source_id, target_id, link_state)
select node.id, door.id, 'established' from main_instance node, main_receptoraddress door
where node.node_type = 'execution' and door.port = 443"""
LINKED_ADDRESSES = "select address from main_instancelink join main_receptoraddress a on a.id = target_id"


def python_in_task(awx, code, *arguments):
    python = ["/var/lib/awx/venv/awx/bin/python", "-", *arguments]
    return awx.kubectl("exec", "-i", f"deployment/{awx.name}-task", "--", *python, stdin=code)


def send_work(awx, **options):
    return json.loads(python_in_task(awx, SENDER, json.dumps({"playbook": PLAYBOOK, **options})))


def routes(awx):
    """For each node that the task pod can reach, the neighbour through which it does."""
    code = """import json, receptorctl
print(json.dumps(receptorctl.ReceptorControl("/var/run/receptor/receptor.sock").simple_command("status")))"""
    return json.loads(python_in_task(awx, code))["RoutingTable"]


def job_pod(awx, name):
    worker = {
        "name": "worker",
        "image": STANDIN_NAMES["ee"],
        "args": ["ansible-runner", "worker", "--private-data-dir=/runner"],
    }
    pod = manifest("Pod", name, spec={"containers": [worker], "automountServiceAccountToken": False})
    pod["metadata"]["namespace"] = awx.namespace
    return yaml.safe_dump(pod)


def test_work_runs_in_a_pod_of_its_own_and_on_a_node_behind_a_mesh_ingress(node, operator, awx):
    operator.install()
    awx.apply()
    host = execution_node.open_door(awx, "hop", "door")
    hop = MeshIngress(node.client, awx.namespace, "hop")
    hop.create(deployment_name=awx.name, external_hostname=host)
    awx.wait_until_ready()
    hop.wait_until_ready(300)
    assert awx.sql(ADDRESSES) == [f"{host}:443", "hop:27199"]
    execution_node.start_with_own_certificate(awx, f"wss://{host}:443")

    done = send_work(
        awx, worktype="kubernetes-incluster-auth", params={"secret_kube_pod": job_pod(awx, "job")}
    )
    assert (done["status"], "It ran on job-" in done["output"]) == ("successful", True), done
    eventually(lambda: "pod/job-" not in awx.kubectl("get", "pods", "--output=name"), 60, interval=1)

    eventually(lambda: routes(awx) == {"hop": "hop", execution_node.NAME: "hop"}, 120, interval=2)
    remote = {
        "worktype": "ansible-runner",
        "node": execution_node.NAME,
        "tlsclient": "tlsclient",
        "ttl": "1m",
    }
    done = send_work(awx, signwork=True, **remote)
    assert (done["status"], f"It ran on {execution_node.NAME}." in done["output"]) == ("successful", True), (
        done
    )
    with pytest.raises(AssertionError, match="signature"):
        send_work(awx, **remote)

    awx.manage("provision_instance", f"--hostname={execution_node.NAME}", "--node_type=execution")
    awx.manage("add_receptor_address", "--instance=hop", "--address=own", "--port=8443", "--protocol=ws")
    awx.sql(LINK_TO_THE_DOOR)
    hop.change(external_hostname="new.example.org").wait_until_ready(300)
    assert awx.sql(ADDRESSES) == ["hop:27199", "new.example.org:443", "own:8443"]
    assert awx.sql(LINKED_ADDRESSES) == ["new.example.org"]
    hop.change(external_hostname=None).wait_until_ready(300)
    assert awx.sql(ADDRESSES) == ["hop:27199", "own:8443"]
