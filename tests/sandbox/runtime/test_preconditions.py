"""A patch or deletion never reaches another object than the one that it was decided on."""

import time

import pytest

from support.waiting import eventually

CHANGE = """
- name: Change
  ansible_operator.kube.apply:
    objects: "{{ _test_example_com_widget_spec.objects }}"
"""


def config_map(name, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}}


def replace(shop, name):
    shop.cluster.delete("v1", "ConfigMap", name, shop.namespace)
    return shop.cluster.create(config_map(name), shop.namespace)


@pytest.mark.parametrize("mode", ["delete", "patch"])
def test_a_change_of_a_replaced_object_ends_the_run(shop, mode):
    old = replace(shop, mode)["metadata"]["uid"]
    new = replace(shop, mode)
    stale = {"object": config_map(mode, uid=old, labels={"a": "b"}), "mode": mode, "owned": False}
    widget = shop.widget(CHANGE, spec={"objects": [stale, config_map(f"after-{mode}")]})
    widget.wait_for("Reconciling", "Superseded")
    assert shop.get("ConfigMap", mode) == new
    assert not shop.get("ConfigMap", f"after-{mode}")


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "names_uid"), [("delete", False), ("patch", True)])
def test_so_it_does_when_the_object_is_replaced_under_the_request(open_shop, relay, mode, names_uid):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    widget = shop.widget(CHANGE, spec={"objects": [config_map("lock")]}).succeed()
    named = {"uid": shop.get("ConfigMap", "lock")["metadata"]["uid"]} if names_uid else {}
    relay.delay(3, path="/configmaps/lock")
    stale = {"object": config_map("lock", labels={"a": "b"}, **named), "mode": mode, "owned": False}
    widget.patch({"spec": {"objects": [stale]}})
    eventually(lambda: str(widget.logs("[playbook task start]")).count("Change") == 2)
    time.sleep(1)
    new = replace(shop, "lock")
    widget.patch({"spec": {"objects": []}})
    widget.wait_for_runs(3)
    assert shop.get("ConfigMap", "lock") == new


@pytest.mark.slow
def test_a_read_of_every_watched_namespace_passes_over_one_without_rights(open_shop, sandbox, namespace):
    sandbox.kubectl("-n", namespace, "create", "serviceaccount", "weak")
    closed, subject = sandbox.create_namespace(), f"--serviceaccount={namespace}:weak"
    sandbox.kubectl("-n", namespace, "create", "rolebinding", "all", "--clusterrole=cluster-admin", subject)
    shop = open_shop(
        kubeconfig=sandbox.kubeconfig_for(namespace, "weak"),
        namespace=namespace,
        env={"WATCH_NAMESPACE": f"{namespace},{closed}"},
        wait=False,
    )
    shop.cluster.create(config_map("here", labels={"wanted": "yes"}), namespace)
    shop.widget("""
- ansible_operator.kube.read:
    objects: [{apiVersion: v1, kind: ConfigMap, namespace: "*", labels: {wanted: "yes"}}]
  register: read
  failed_when: read.found[0] | map(attribute='metadata.name') | list != ['here']
""").succeed()
