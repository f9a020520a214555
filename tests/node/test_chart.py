"""The chart and the files of a release, on real pods."""

import os
import shutil
import subprocess

import pytest

from node.lab import LAB, run
from support import community
from support.deployment import IMAGE, MANAGER, VERSION
from support.helm import Helm
from support.paths import ROOT
from support.waiting import eventually

pytestmark = pytest.mark.node


PASSWORD = community.VALUES["customSecrets"]["admin"]["password"]


@pytest.fixture
def volumes(node):
    folders = [path for _, path in community.FACTS["volumes"].values()]
    run(LAB / "node-cluster", "enter", node.lab.state, "--", "mkdir", "-p", *folders)
    yield
    node.kubectl("delete", "pv", "--ignore-not-found", "--wait=false", *community.FACTS["volumes"])
    node.kubectl("delete", "awx", "--all", "--cascade=foreground")
    run(LAB / "node-cluster", "enter", node.lab.state, "--", "rm", "-rf", *folders)


def test_a_community_release_is_upgraded_rolled_back_and_uninstalled(node, volumes, operator, awx, tmp_path):
    def in_task_pod(script):
        return awx.kubectl(
            "exec", "deployment/awx-demo-task", "-c", "awx-demo-task", "--", "sh", "-c", script
        )

    def assert_whole(*, changed=False):
        assert eventually(lambda: awx.http("/api/v2/me/", PASSWORD).json(), timeout=90, interval=1)
        assert awx.sql("table garden") == ["tüft"] and awx.decrypts()
        assert in_task_pod("cat /var/lib/awx/projects/roots") == "mine\n"
        now = community.belongings(node.client, "awx")
        assert now["awx-demo"][1].pop("upgrade_backup", None) is (False if changed else None)
        assert now == before

    def settle():
        node.kubectl("rollout", "status", f"deployment/{MANAGER}", "--timeout=180s")
        eventually(lambda: operator.logs("Run finished"), timeout=180, interval=1)
        awx.wait_until_settled()

    # The node has no image of upstream's, so this operator stands in for it.
    tag = ["ctr", "images", "tag", "--force", IMAGE, community.UPSTREAM_IMAGE]
    run(LAB / "node-cluster", "enter", node.lab.state, "--", *tag)
    helm = Helm(int(os.environ.get("HELM_MAJOR", 3)), node.kubeconfig)
    helm.upgrade("--create-namespace", chart=community.chart(tmp_path, helm), values=community.VALUES)
    awx.kubectl("wait", "awx/awx-demo", "--for=condition=Ready", "--timeout=380s")
    awx.sql("create table garden as select 'tüft' as plant")
    in_task_pod("umask 077; echo mine >/var/lib/awx/projects/roots")
    before = community.belongings(node.client, "awx")
    assert_whole()

    helm.upgrade("--reuse-values")
    settle()
    assert_whole()
    # The field needs the CRDs that the chart's Job has applied.
    helm.upgrade("--reuse-values", "--set=AWX.spec.upgrade_backup=false")
    settle()
    assert_whole(changed=True)
    for revision, containers in ((1, 2), (2, 1)):
        helm.rollback(revision)
        settle()
        assert len(operator.leader()["spec"]["containers"]) == containers
        assert_whole()
    helm.uninstall()
    eventually(lambda: not operator.pods(), timeout=60)
    assert_whole()


@pytest.mark.parametrize("how", ["manifests", "chart"])
def test_the_files_of_a_release_are_enough(node, awx, tmp_path, how):
    if not (ROOT / "dist/SHA256SUMS").exists():
        pytest.skip("run `make dist` first")
    folder = shutil.copytree(ROOT / "dist", tmp_path / "dist")
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=folder, check=True)
    if how == "chart":
        flags = [
            "--create-namespace",
            "--set=AWX.enabled=true,AWX.name=awx-demo,AWX.spec.service_type=NodePort",
        ]
        Helm(4, node.kubeconfig).upgrade(*flags, chart=folder / f"awx-operator-{VERSION}.tgz")
    else:
        node.kubectl("apply", "--filename", folder / "install.yaml", namespace=None)
        node.kubectl("wait", "--for=condition=Established", "crd", "--all")
        node.kubectl("apply", "--filename", folder / "awx-demo.yaml", namespace=None)
    assert awx.wait_until_ready().as_admin("/api/v2/me/")
    assert awx.kubectl("exec", "deployment/awx-demo-web", "--", "id", "-u") != "0\n"
