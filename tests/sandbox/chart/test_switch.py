"""From the community chart to this one and back, on a real API server. Pods are simulated."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from kube_sandbox import Sandbox
from support import community
from support.awx import CRDS
from support.deployment import IMAGE, MANAGER
from support.helm import Helm, HelmError
from support.waiting import eventually

HOOK = "awx-operator-update-crds"
CRD = "apiextensions.k8s.io/v1", "CustomResourceDefinition"

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900), pytest.mark.xdist_group("chart")]


@pytest.fixture(scope="module")
def own_sandbox():
    """Not the shared one: these tests replace the CRDs."""
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def site(own_sandbox):
    yield own_sandbox
    own_sandbox.kubectl("delete", "crds", "--all")
    for name in community.FACTS["volumes"]:
        own_sandbox.client.patch("v1", "PersistentVolume", name, None, {"metadata": {"finalizers": None}})
        own_sandbox.client.delete("v1", "PersistentVolume", name)


def with_the_hook(site, helm, *flags, **options):
    """An upgrade in which this process stands in for the pod of the Job, under the Job's account."""
    with ThreadPoolExecutor() as pool, site.node.hold_running(helm.namespace, f"{HOOK}-*") as hold:
        upgrade = pool.submit(helm.upgrade, *flags, **options)
        job = eventually(
            lambda: upgrade.done() or site.client.get("batch/v1", "Job", HOOK, helm.namespace), 180
        )
        assert not upgrade.done(), upgrade.result()
        pod = job["spec"]["template"]["spec"]
        account = site.kubeconfig_for(helm.namespace, pod["serviceAccountName"])
        command = [sys.executable, "-m", "awx_operator", *pod["containers"][0]["command"][1:]]
        subprocess.run([*command, f"--kubeconfig={account}"], check=True)
        user = f"--as=system:serviceaccount:{helm.namespace}:{HOOK}"
        with pytest.raises(Exception, match="forbidden"):
            site.kubectl("delete", "crd", "awxs.awx.ansible.com", user, "--dry-run=server")
        hold.release()
        return upgrade.result()


@pytest.mark.parametrize(("major", "reuse"), [(3, False), (4, True)], ids=["3-values", "4-reuse-values"])
def test_upgrade_roll_back_and_uninstall_keep_the_data(shared, site, tmp_path, major, reuse):
    namespace = site.create_namespace()
    helm = Helm(major, site.kubeconfig, namespace, release=namespace)
    flags, values = (["--reuse-values"], None) if reuse else ([], community.VALUES)

    def belongings():
        return community.belongings(site.client, namespace)

    def images():
        deployment = site.client.get("apps/v1", "Deployment", MANAGER, namespace)
        return deployment and [one["image"] for one in deployment["spec"]["template"]["spec"]["containers"]]

    helm.upgrade(chart=community.chart(tmp_path, helm), values=community.VALUES)
    eventually(lambda: "Bound" in site.kubectl("get", "pvc", "-n", namespace))
    before = belongings()

    with pytest.raises(HelmError, match=r"would delete AWX/awx-demo, .*Secret/my-key\. Give"):
        helm.upgrade("--set=replicas=1")
    notes = with_the_hook(site, helm, *flags, values=values)
    assert (belongings(), images()) == (before, [IMAGE])
    assert "is in /var/lib/pgsql/data/userdata, and stays" in notes and "2.19.1, which is not used" in notes
    for file in CRDS.iterdir():
        wanted = yaml.load(file.read_text(), yaml.CSafeLoader)
        assert (
            site.client.get(*CRD, wanted["metadata"]["name"])["spec"]["versions"]
            == wanted["spec"]["versions"]
        )
    assert HOOK not in site.kubectl(
        "get", "clusterroles,clusterrolebindings,serviceaccounts", "-n", namespace
    )

    # Upstream's CRD lacks this field.
    helm.upgrade(*flags, "--set=AWX.spec.upgrade_backup=false", values=values)
    assert belongings()["awx-demo"][1]["upgrade_backup"] is False
    assert HOOK not in helm.run("get", "hooks", helm.release)

    helm.rollback(1)
    assert (belongings(), images()) == (before, [community.UPSTREAM_IMAGE] * 2)
    helm.rollback(2)
    assert (belongings(), images()) == (before, [IMAGE])
    helm.uninstall()
    assert (belongings(), images()) == (before, None)
    helm.upgrade(values=community.VALUES)
    assert (belongings(), images()) == (before, [IMAGE])
