"""Taking over an instance with data, on real pods. Upstream's part is replayed from its recorded objects."""

import pytest

from awx_operator.manifests import keys, receptor
from awx_operator.manifests.configuration import config_files
from awx_operator.manifests.parts import SCRIPTS
from awx_operator.manifests.settings import credential_files
from support.awx_cases import replay, rsa_key
from support.awx_offline import MANAGED, inputs, instance
from support.deployment import ACCOUNT, NAMESPACE
from support.waiting import eventually

pytestmark = pytest.mark.node


def unrecorded_texts():
    """Working files, keys and scripts, where the recording only describes upstream's."""
    awx = instance("awx-demo")
    database = MANAGED | {"host": "awx-demo-postgres-15", "password": "recorded-password"}
    pems = keys.receptor_authority("awx-demo", rsa_key("authority")) | keys.work_signing_pair(rsa_key("work"))
    return {
        **config_files(awx),
        **credential_files(awx, inputs(database=database, websocket={"secret": "recorded-secret"})),
        **{key: pem.decode() for key, pem in pems.items()},
        "Makes a 2048-bit key": receptor.certificate_script('"$MY_POD_NAME"'),
        "Unless /etc/receptor/receptor.conf exists": SCRIPTS["start-receptor.sh"],
    }


def database_container(awx):
    pod = awx.node.client.get("v1", "Pod", awx.database_pod, NAMESPACE)
    return pod["metadata"]["uid"], pod["status"]["containerStatuses"][0]["containerID"]


def test_data_keys_and_logins_survive_and_the_database_keeps_running(shared, node, operator, awx):
    node.client.install_crds(shared / "upstream/schemas")
    node.kubectl("create", "namespace", NAMESPACE, namespace=None)
    replay(node.client, NAMESPACE, "01-demo", unrecorded_texts())
    awx.kubectl("wait", "job/awx-demo-migration-24.6.1", "--for=condition=Complete", "--timeout=380s")
    for part in ("web", "task"):
        awx.kubectl("rollout", "status", f"deployment/awx-demo-{part}", "--timeout=300s")
    create_admin = "awx-manage createsuperuser --noinput --username admin --email a@example.org"
    awx.kubectl(
        "exec",
        "deployment/awx-demo-web",
        "--",
        "env",
        "DJANGO_SUPERUSER_PASSWORD=recorded-password",
        *create_admin.split(),
    )
    awx.sql("create table garden as select 'tüft' as plant")
    assert awx.decrypts()
    suffixes = [
        "secret-key",
        "admin-password",
        "postgres-configuration",
        "broadcast-websocket",
        "receptor-ca",
        "receptor-work-signing",
    ]
    secrets, server = [awx.secret(suffix) for suffix in suffixes], database_container(awx)
    calls, mark = len(awx.manage_calls()), node.audit_mark()

    operator.install_upstream_objects()
    awx.wait_until_ready()

    assert [awx.secret(suffix) for suffix in suffixes] == secrets
    assert database_container(awx) == server
    assert awx.sql("table garden") == ["tüft"] and awx.decrypts()
    repeated = {"migrate", "createsuperuser", "update_password"} & {
        word for call in awx.manage_calls()[calls:] for word in call
    }
    assert repeated == set()
    eventually(
        lambda: awx.kubectl("get", "jobs", "-o", "name").split() == ["job.batch/awx-demo-migration-24.6.1"],
        60,
    )
    revisions = awx.kubectl(
        "get",
        "deployment/awx-demo-web",
        "deployment/awx-demo-task",
        "-o",
        r"jsonpath={..deployment\.kubernetes\.io/revision}",
    )
    assert revisions.split() == ["2", "2"]
    requests = [event for event in node.audit_events(mark) if event.user == ACCOUNT]
    assert requests and [event for event in requests if event.status == 403] == []

    # The first change to the database's pod brings fsGroup and the probe to a volume with data.
    awx.kubectl(
        "patch",
        "awx",
        "awx-demo",
        "--type=merge",
        "-p",
        '{"spec": {"postgres_extra_args": ["-c", "work_mem=7MB"]}}',
    )
    eventually(
        lambda: "fsGroup" in awx.kubectl("get", "statefulset", "-o", "jsonpath={..spec.securityContext}"), 120
    )
    awx.kubectl("rollout", "status", "statefulset/awx-demo-postgres-15", "--timeout=180s")
    assert awx.sql("table garden; show work_mem") == ["tüft", "7MB"]
