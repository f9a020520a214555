"""Real AWX, from the image that AWX_IMAGE names. Its neighbours are the stand-ins, with real receptor."""

import hashlib
import json
import secrets

import pytest

from node import disaster, execution_node
from node.bucket import S3
from node.external_database import LOGIN, ExternalDatabase
from node.real_awx import PLAYBOOK, RealAwx, needs_real_awx, serve_playbook
from support.awx import Awx, MeshIngress
from support.backups import FIXTURE, saved_values
from support.deployment import NAMESPACE
from support.waiting import eventually

pytestmark = [pytest.mark.node, needs_real_awx, pytest.mark.timeout(3600)]

MANUAL = "how-to/disaster-recovery.md"
PROBES = {"web_liveness_period": 10, "task_liveness_period": 10}


def assert_a_job_gets(awx, token):
    output = awx.wait_for_success(awx.wait_for_capacity().launch())
    assert f"The digest is {hashlib.sha256(token.encode()).hexdigest()}." in output
    assert awx.probed_containers() == {f"{awx.name}-web", f"{awx.name}-task"}
    assert awx.restarted_containers() == set()


def install_on_the_fixture(server):
    """Its database is migrated already, which saves minutes."""
    server.load(FIXTURE / "tower.db")
    awx = RealAwx(server.node)
    resource, saved = Awx(awx.node.client, awx.namespace, awx.name), saved_values(FIXTURE)
    resource.put_secret("db", LOGIN)
    for name in (f"{awx.name}-secret-key", f"{awx.name}-admin-password"):
        resource.put_secret(name, saved[name])
    return awx.apply(postgres_configuration_secret="db", **PROBES).wait_until_ready().wait_for_capacity()


def test_a_job_gets_its_credential_before_and_after_each_kind_of_restore(node, operator):
    token = secrets.token_hex()
    operator.install("overlays/all-namespaces")
    repository = serve_playbook(node)
    awx = RealAwx(node).apply(**PROBES).wait_until_ready().wait_for_capacity()
    awx.add_template(repository, token)
    assert_a_job_gets(awx, token)
    noted = node.follow_manual(MANUAL, "Prepare")

    awx.set_token("changed since the backup")
    assert_a_job_gets(awx, "changed since the backup")
    node.follow_manual(MANUAL, "Roll back in place")
    assert_a_job_gets(awx.wait_until_settled(), token)

    node.drop_backups()
    node.delete_crds()
    node.kubectl("delete", "namespace", awx.namespace, "--timeout=300s")
    operator.install("overlays/all-namespaces")
    node.follow_manual(MANUAL, "Restore from the volume", volume=noted["volume"], folder=noted["folder"])
    rescued = Awx(node.client, "rescue", awx.name)
    rescued.wait_for("Held", "Copy", timeout=600)
    node.follow_manual(MANUAL, "Make the restored AWX live")
    eventually(lambda: not rescued.condition("Held"), 600, 1)
    assert_a_job_gets(RealAwx(node, namespace="rescue").wait_until_settled(), token)


def test_jobs_run_on_a_server_with_idle_time_outs_and_after_a_change_of_key(node, operator):
    token, key = secrets.token_hex(), secrets.token_hex()
    operator.install()
    repository, server = serve_playbook(node), ExternalDatabase(node)
    for name in ("idle_session_timeout", "idle_in_transaction_session_timeout"):
        server.administer(f"alter database awx set {name} = '1min'")
    awx = install_on_the_fixture(server)
    awx.add_template(repository, token)
    assert_a_job_gets(awx, token)

    resource = Awx(node.client, awx.namespace, awx.name)
    before = resource.templates()
    awx.set_secret("secret-key", secret_key=key)
    resource.wait_for("Stalled", "WrongKey")
    eventually(lambda: "opens 0 of 2" in awx.kubectl("logs", f"job/{awx.name}-check-database"), 120, 1)
    assert resource.rolled_since(before) == set()

    # The command prints the new key.
    regenerate = "TOWER_SECRET_KEY=$(cat) awx-manage regenerate_secret_key --use-custom-key >/dev/null"
    awx.kubectl("exec", "-i", f"deployment/{awx.name}-task", "--", "sh", "-c", regenerate, stdin=key)
    awx.wait_until_ready(600)
    assert resource.rolled_since(before) == {f"{awx.name}-web", f"{awx.name}-task"}
    assert_a_job_gets(awx, token)
    awx.backup("new-key").wait_until_ready(300)


def test_an_execution_node_joins_through_a_mesh_ingress_and_follows_its_host_name(node, operator):
    operator.install()
    awx = install_on_the_fixture(ExternalDatabase(node))
    host = execution_node.open_door(awx, "hop", "door")
    hop = MeshIngress(node.client, awx.namespace, "hop")
    hop.create(deployment_name=awx.name, external_hostname=host).wait_until_ready(400)
    peers = [awx.id_of("receptor_addresses", address=host)]
    outpost = awx.create("instances", hostname=execution_node.NAME, node_type="execution", peers=peers)
    execution_node.start_from_bundle(awx, awx.install_bundle(outpost))
    # AWX finds a node's capacity by sending it a signed work unit.
    eventually(lambda: awx.read(f"instances/{outpost}/")["capacity"], timeout=400, interval=5)

    hop.change(external_hostname="new.example.org").wait_until_ready(400)
    addresses = awx.read("receptor_addresses/")["results"]
    assert sorted(one["address"] for one in addresses) == ["hop", "new.example.org"]
    assert "wss://new.example.org:443" in awx.install_bundle(outpost)["group_vars/all.yml"]

    hop.delete("AWXMeshIngress", "hop")
    eventually(lambda: not hop.names("AWXMeshIngress"), timeout=300, interval=1)
    assert awx.read("receptor_addresses/")["results"] == []


def test_a_job_runs_from_a_manual_project_that_only_the_bucket_has_kept(node, operator, bucket, tmp_path):
    token = secrets.token_hex()
    operator.install("overlays/all-namespaces")
    node.kubectl("create", "namespace", "lost")
    ExternalDatabase(node).load(FIXTURE / "tower.db")  # which saves the minutes of a first migration
    awx, resource = RealAwx(node, namespace="lost"), Awx(node.client, "lost")
    resource.put_secret("old", LOGIN | {"host": f"{LOGIN['host']}.{NAMESPACE}"})
    for name in (f"{awx.name}-secret-key", f"{awx.name}-admin-password"):
        resource.put_secret(name, saved_values(FIXTURE)[name])
    awx.apply(old_postgres_configuration_secret="old", **disaster.SPEC).wait_until_ready().wait_for_capacity()
    disaster.in_projects(awx, "mkdir plays; cat >plays/digest.yml", PLAYBOOK)
    awx.add_template(None, token)

    awx = disaster.lose_and_rescue(awx, bucket, tmp_path)
    output = awx.wait_for_success(awx.wait_for_capacity().launch())
    assert f"The digest is {hashlib.sha256(token.encode()).hexdigest()}." in output
    assert "hop.example.org" in [one["address"] for one in awx.read("receptor_addresses/")["results"]]

    awx.backup("again", s3=S3).wait_until_ready(400)
    drilled = disaster.command(node, "drill", "-n", awx.namespace, "-o", "json")
    print(drilled.stdout)
    assert json.loads(drilled.stdout)["status"]["credentials"] == awx.read("credentials/")["count"]
