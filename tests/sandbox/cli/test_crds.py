"""`crds`, on an API server of its own."""

import pytest
import yaml

from kube_sandbox import Sandbox, load_objects
from support.awx import CRDS

CRD = "apiextensions.k8s.io/v1", "CustomResourceDefinition", "awxs.awx.ansible.com"
SPEC = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"


def test_it_prints_what_config_has(cli):
    printed = list(yaml.load_all(cli("crds").out, yaml.CSafeLoader))
    assert sorted(printed, key=lambda crd: crd["metadata"]["name"]) == list(load_objects(CRDS))


@pytest.mark.slow
def test_it_updates_an_older_crd_and_leaves_a_newer_one(cli):
    def apply_after(change):
        server.kubectl("patch", "crd", CRD[2], "--type=json", f"--patch=[{change}]")
        return cli("crds", "--apply", "--kubeconfig", server.kubeconfig).out.splitlines()[0]

    with Sandbox(node=False) as server:
        assert cli("crds", "--apply", "--kubeconfig", server.kubeconfig).out.count("created") > 4
        assert apply_after(f"{{op: remove, path: {SPEC}/replicas}}").endswith("updated")
        assert "newer" in apply_after(f"{{op: add, path: {SPEC}/later, value: {{type: string}}}}")
        schema = server.client.get(*CRD)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        assert {"replicas", "later"} <= schema["properties"]["spec"]["properties"].keys()
