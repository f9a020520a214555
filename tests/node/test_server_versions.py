"""Backups and restores of external servers of each version, with no image named by hand."""

import pytest

from node.external_database import LOGIN, ExternalDatabase
from node.instance import Instance
from node.volumes import shell_on
from support.awx import Awx, Drill

pytestmark = [pytest.mark.node, pytest.mark.timeout(900)]


@pytest.mark.parametrize(("major", "client"), [(14, 15), (16, 16), (18, 18)])
def test_each_job_picks_the_programs_that_suit_the_server(node, operator, major, client):
    operator.install()
    server, awx = ExternalDatabase(node, node.lab.add_postgres(major)), Instance(node)
    resource = Awx(node.client, awx.namespace, awx.name)
    resource.put_secret("db", LOGIN)
    awx.apply(postgres_configuration_secret="db").wait_until_ready()
    server.add_rows(2)
    rows = server.fingerprint()
    # As if the server had been upgraded since the operator last asked it.
    resource.patch("ConfigMap", f"{awx.name}-operator-state", {"data": {"server": "15"}})

    awx.backup("monday", verify=True).wait_until_ready()
    server.sql("delete from main_jobevent")
    awx.restore("back", backup_name="monday").wait_until_ready(400)
    assert awx.wait_until_settled().decrypts() and server.fingerprint() == rows
    assert server.schemas() == ["public"]
    Drill(node.client, awx.namespace, "trial").create(
        deployment_name=awx.name, backup_name="monday"
    ).wait_until_ready(300)
    with shell_on(node, f"{awx.name}-backup-claim") as shell:
        assert set(
            shell("grep -h ^pg_dump_version */manifest.yml | tr -dc '0-9.\\n' | cut -d . -f 1").split()
        ) == {str(client)}


def test_a_copy_of_a_managed_18_runs_18_too(node, operator, awx):
    node.lab.add_postgres(18)
    operator.install()
    awx.apply(postgres_version=18).wait_until_ready()
    awx.apply().wait_until_ready()  # It stays on its version.
    awx.backup("monday").wait_until_ready()
    copy = Instance(node, "copy")
    copy.restore("make-copy", backup_name="monday").wait_until_ready(400)
    copy.database_pod = "copy-postgres-18-0"
    assert copy.wait_until_settled().decrypts() and copy.sql("show server_version")[0].startswith("18.")
