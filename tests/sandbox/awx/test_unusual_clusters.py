"""What real clusters hold: older CRDs, a namespace that looks like a number, and many old backups."""

import copy

import pytest

from awx_operator.core.objects import manifest
from kube_sandbox import Sandbox, load_objects
from kube_sandbox.process import OperatorProcess
from support.awx import CRDS, OPERATOR, Awx, Backup
from support.waiting import eventually

pytestmark = pytest.mark.slow

OLD_BACKUPS = 30


def without_fields(crd):
    """As a CRD from before any of today's fields: it stores no default, and drops what is given."""
    crd = copy.deepcopy(crd)
    if crd["spec"]["names"]["kind"] == "AWX":
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = {"type": "object"}
    return crd


def test_an_awx_under_older_crds_is_served_ahead_of_its_old_backups():
    with Sandbox() as sandbox:
        cluster = sandbox.client
        for crd in load_objects(CRDS):
            cluster.install_crds(without_fields(crd))
        cluster.create(manifest("Namespace", "2024", api_version="v1"))
        awx = Awx(cluster, "2024").with_placeholder_keys().create(web_manage_replicas=False)
        assert awx.get("AWX", "demo")["spec"] == {}

        def running():
            return OperatorProcess(OPERATOR, kubeconfig=sandbox.kubeconfig, env={"WATCH_NAMESPACE": "2024"})

        with running():
            awx.wait_until_ready()
            Backup(cluster, "2024", "1").create(deployment_name="demo").wait_until_ready()
        assert awx.get("Deployment", "demo-web")["spec"]["replicas"] == 1

        done = {"backupDirectory": "/backups/tower-openshift-backup-2024-07-02-120000", "backupClaim": "old"}
        for number in range(OLD_BACKUPS):
            old = Backup(cluster, "2024", f"old-{number}").create(deployment_name="demo")
            old.patch("AWXBackup", old.name, {"metadata": {"finalizers": ["awx.ansible.com/finalizer"]}})
            old.patch("AWXBackup", old.name, {"status": done}, subresource="status")
        awx.delete("Service", "demo-service")

        with running() as operator:
            eventually(lambda: awx.get("Service", "demo-service"), timeout=60)
            assert len(operator.find_logs("Run finished")) < OLD_BACKUPS / 2
            for name in awx.names("AWXBackup"):
                awx.delete("AWXBackup", name)
            eventually(lambda: not awx.names("AWXBackup"), timeout=180, interval=0.5)
        assert not [name for name in awx.names("Job") if name.startswith("old-")]
