"""A PostgreSQL upgrade, a backup and a restore, with the operator or the Jobs' pods killed at each step."""

import pytest

from awx_operator.manifests.older_postgres import OlderPostgres
from awx_operator.manifests.parts import variables, variables_from_secret
from node.killers import dying_operator, dying_pods
from node.volumes import make_claim, shell_on
from support.awx import Awx
from support.awx_offline import MANAGED, instance
from support.deployment import MANAGER, NAMESPACE
from support.waiting import eventually

pytestmark = pytest.mark.node

SECRET = "awx-demo-postgres-configuration"
OLDER = OlderPostgres(instance("awx-demo"), "postgres-13")


@pytest.fixture(scope="module", autouse=True)
def _postgres_13(lab):
    lab.add_packaged("postgres-13")


def install_on_postgres_13(node, awx):
    """Laid out as awx-operator 2.12 does. The operator is stopped at the end, and knows nothing of it."""
    handle = Awx(node.client, NAMESPACE, awx.name)
    handle.put_secret(SECRET, MANAGED | {"host": OLDER.name, "password": "old-password", "type": "external"})
    handle.put_secret("awx-demo-secret-key", {"secret_key": "the-old-key"})
    make_claim(node, OLDER.claim)
    server = OLDER.stateful_set()
    (container,) = server["spec"]["template"]["spec"]["containers"]
    del container["command"]
    container["env"] += variables(PGHOST="/tmp") + variables_from_secret(
        SECRET,
        POSTGRES_USER="username",
        POSTGRES_PASSWORD="password",
        POSTGRES_DB="database",
        POSTGRESQL_USER="username",
        POSTGRESQL_DATABASE="database",
    )
    for item in (server, OLDER.service(OLDER.selector)):
        node.client.create(item, NAMESPACE)
    awx.kubectl("rollout", "status", f"statefulset/{OLDER.name}", "--timeout=120s")
    awx.database_pod = f"{OLDER.name}-0"
    awx.apply().wait_until_ready().add_rows(150)
    assert awx.sql("show server_version")[0].startswith("13.")
    rows = awx.fingerprint()

    node.kubectl("scale", f"deployment/{MANAGER}", "--replicas=0")
    node.kubectl(
        "wait", "pod", "--selector=control-plane=controller-manager", "--for=delete", "--timeout=60s"
    )
    awx.set_secret("postgres-configuration", type="managed")
    awx.kubectl("delete", "configmap", "awx-demo-operator-state")
    awx.database_pod = "awx-demo-postgres-15-0"
    return rows


def upgrade_back_up_and_restore(awx, rows):
    eventually(lambda: awx.get()["status"].get("upgradedPostgresVersion") == "15", timeout=600, interval=1)
    awx.wait_until_settled()
    assert (
        awx.sql("show server_version")[0].startswith("15.") and awx.fingerprint() == rows and awx.decrypts()
    )
    assert awx.kubectl("get", "statefulsets", "--output=name").split() == [
        "statefulset.apps/awx-demo-postgres-15"
    ]
    assert awx.kubectl("get", "pvc", OLDER.claim, "--output=jsonpath={.status.phase}") == "Bound"

    secrets = awx.secrets()
    backup = awx.backup("monday").wait_until_ready(600)
    awx.sql("delete from main_jobevent where id % 2 = 0")
    awx.set_secret("admin-password", password="another")
    awx.set_secret("secret-key", extra="value")
    awx.restore("back", backup_name="monday").wait_until_ready(900)
    awx.wait_until_settled()
    assert (awx.fingerprint(), awx.secrets(), awx.schemas(), awx.decrypts()) == (
        rows,
        secrets,
        ["public"],
        True,
    )
    with shell_on(awx.node, "awx-demo-backup-claim") as shell:
        folders = shell("ls -A").split()
    # The other is the restore's own.
    assert len(folders) == 2 and backup.status["backupDirectory"].removeprefix("/backups/") in folders


def test_the_operator_is_killed_after_each_write(node, operator, awx, tmp_path):
    operator.install()
    rows = install_on_postgres_13(node, awx)
    with dying_operator(node, tmp_path) as kills:
        upgrade_back_up_and_restore(awx, rows)
    print("killed after:", sorted(kills))
    jobs = {name for verb, resource, name in kills if (verb, resource) == ("create", "jobs")}
    assert jobs >= {"awx-demo-upgrade-database", "monday-backup", "back-check", "back-load"}
    assert ("patch", "secrets", "awx-demo-secret-key") in kills


def test_each_jobs_pod_is_killed_and_the_old_server_is_gone_but_for_its_claim(node, operator, awx):
    operator.install()
    rows = install_on_postgres_13(node, awx)
    awx.kubectl("delete", "statefulset,service", OLDER.name)
    with dying_pods(node) as hit:
        node.kubectl("scale", f"deployment/{MANAGER}", "--replicas=1")
        upgrade_back_up_and_restore(awx, rows)
    print("killed:", sorted(hit))
    assert hit >= {"upgrade", "dump", "offer", "load"}
