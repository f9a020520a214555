"""The proxy, as stock modules, kubectl and helm use it."""

import json
import sys

import pytest

from kube_sandbox import Sandbox
from kube_sandbox.tools import tool
from support.waiting import consistently, eventually
from support.widgets import crd, watch

HERE = '"{{ ansible_operator_meta.namespace }}"'
MAKE = f"""
- kubernetes.core.k8s:
    namespace: {HERE}
    definition: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: %s}}, data: {{a: ours}}}}
"""
PROBE = """
import json, sys, urllib3
from kubernetes import config
settings = config.new_client_from_config().configuration
pool = urllib3.PoolManager(ca_certs=settings.ssl_ca_cert)
headers = {"Authorization": settings.auth_settings()["BearerToken"]["value"]}
for path in sys.argv[1:]:
    answer = pool.request("GET", settings.host + path, headers=headers)
    print(json.dumps([answer.status, answer.headers.get("X-Cache"), answer.data.decode()]))
"""


def test_a_stock_module_s_object_is_owned_and_put_back(shop):
    widget = shop.widget(MAKE % "child").succeed()
    [owner] = shop.get("ConfigMap", "child")["metadata"]["ownerReferences"]
    uid = widget.get()["metadata"]["uid"]
    assert owner == {"apiVersion": "test.example.com/v1", "kind": "Widget", "name": widget.name, "uid": uid}
    consistently(lambda: len(widget.logs("Run started")) == 1)
    shop.cluster.delete("v1", "ConfigMap", "child", shop.namespace)
    eventually(lambda: shop.get("ConfigMap", "child"))
    shop.cluster.patch("v1", "ConfigMap", "child", shop.namespace, {"data": {"a": "edited"}})
    eventually(lambda: shop.get("ConfigMap", "child")["data"] == {"a": "ours"})


def test_dependent_watches_return_after_a_restart(open_shop):
    shop = open_shop()
    widget = shop.widget(MAKE % "child").succeed()
    shop.operator.stop()
    widget.shop = open_shop(namespace=shop.namespace)
    widget.succeed()
    shop.cluster.delete("v1", "ConfigMap", "child", shop.namespace)
    eventually(lambda: shop.get("ConfigMap", "child"))


def test_dependents_elsewhere_and_cluster_scoped_owners(open_shop, sandbox, cluster):
    cluster.install_crds([crd("Planet", scope="Cluster"), crd("Deaf"), crd("Picky")])
    home, away = sandbox.create_namespace(), sandbox.create_namespace()
    watches = [
        watch(watchClusterScopedResources=True),
        watch("Planet"),
        watch("Deaf", watchDependentResources=False),
        watch("Picky", blacklist=[{"version": "v1", "kind": "ConfigMap"}]),
    ]
    shop = open_shop(watches=watches, namespace=home, env={"WATCH_NAMESPACE": f"{home},{away}"})
    rbac = "rbac.authorization.k8s.io/v1"
    role = f"- kubernetes.core.k8s: {{api_version: {rbac}, kind: ClusterRole, name: {away}}}"
    widget = shop.widget((MAKE % "far").replace(HERE, away) + role).succeed()
    planet = shop.widget(
        (MAKE % "moon").replace(HERE, away), kind="Planet", metadata={"namespace": None}
    ).succeed()
    notes = {
        "operator-sdk/primary-resource": f"{home}/{widget.name}",
        "operator-sdk/primary-resource-type": "Widget.test.example.com",
    }
    children = [("v1", "ConfigMap", "far", away), (rbac, "ClusterRole", away)]
    for child in children:
        metadata = cluster.get(*child)["metadata"]
        assert (metadata["annotations"], metadata.get("ownerReferences")) == (notes, None)
    assert (
        cluster.get("v1", "ConfigMap", "moon", away)["metadata"]["ownerReferences"][0]["name"] == planet.name
    )
    for child in [*children, ("v1", "ConfigMap", "moon", away)]:
        cluster.delete(*child)
        eventually(lambda child=child: cluster.get(*child))

    for kind in ("Deaf", "Picky"):
        unwatching = shop.widget(MAKE % kind.lower(), kind=kind).succeed()
        assert shop.get("ConfigMap", kind.lower())["metadata"]["ownerReferences"]
        cluster.delete("v1", "ConfigMap", kind.lower(), home)
        consistently(lambda unwatching=unwatching: len(unwatching.logs("Run started")) == 1)


def test_owner_injection_can_be_turned_off(open_shop):
    shop = open_shop("--inject-owner-ref=false")
    shop.widget(MAKE % "child").succeed()
    assert "ownerReferences" not in shop.get("ConfigMap", "child")["metadata"]


def test_the_cache_answers_what_it_can_and_passes_on_the_rest(shop):
    metadata = {"name": "cached", "labels": {"shelf": "top"}}
    shop.cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, shop.namespace)
    maps = f"/api/v1/namespaces/{shop.namespace}/configmaps"
    cacheable = [f"{maps}/cached", f"{maps}?labelSelector=shelf%3Dtop"]
    live = [
        f"{maps}/absent",
        f"{maps}?labelSelector=shelf",
        f"{maps}?fieldSelector=metadata.name%3Dcached",
        "/version",
    ]
    stream = f"{maps}?watch=true&timeoutSeconds=1&resourceVersion=0&fieldSelector=metadata.name%3Dcached"
    widget = shop.widget(
        """
- {command: {argv: "{{ probe }}"}, register: answers}
- copy: {dest: "{{ here }}/answers", content: "{{ answers.stdout }}"}
""",
        spec={"probe": [sys.executable, "-c", PROBE, *cacheable, stream, *cacheable, *live]},
    ).succeed()
    _, _, event, one, many, *others = map(json.loads, widget.read("answers").splitlines())
    assert json.loads(event[2])["type"] == "ADDED"
    assert (one[:2], json.loads(one[2])["metadata"]["name"]) == ([200, "HIT"], "cached")
    assert (many[:2], [item["metadata"]["name"] for item in json.loads(many[2])["items"]]) == (
        [200, "HIT"],
        ["cached"],
    )
    assert [answer[:2] for answer in others] == [[404, None], [200, None], [200, None], [200, None]]


def test_reads_see_the_run_s_own_writes_though_the_watch_is_silent(open_shop, relay):
    shop = open_shop("--api-timeout=2m", kubeconfig=relay.kubeconfig)
    read = f"- kubernetes.core.k8s_info: {{kind: ConfigMap, namespace: {HERE}, %s}}\n"
    read += "  register: seen\n  failed_when: %s\n"
    write = f"- kubernetes.core.k8s: {{kind: ConfigMap, name: own, namespace: {HERE}, %s}}\n"
    widget = shop.widget(
        read % ("label_selectors: [a=b]", "seen.resources | length > 0")
        + '- copy: {dest: "{{ here }}/watching", content: x}\n'
        + '- wait_for: {path: "{{ here }}/open", sleep: 1}\n'
        + write % "definition: {metadata: {labels: {a: b}}}"
        + read % ("label_selectors: [a=b]", "seen.resources | length != 1")
        + write % "definition: {data: {a: new}}"
        + read % ("name: own", "seen.resources[0].data.a != 'new'")
        + write % "state: absent"
        + read % ("label_selectors: [a=b]", "seen.resources | length > 0")
    )
    eventually((widget.here / "watching").exists)
    relay.strand_connections(watches_only=True)
    (widget.here / "open").touch()
    widget.succeed()


def test_the_token_dies_with_the_run(shop):
    widget = shop.widget(
        "- copy: {src: \"{{ lookup('env', 'KUBECONFIG') }}\", dest: '{{ here }}/kubeconfig'}"
    ).succeed()
    with pytest.raises(Exception, match=r"logged in|provide credentials"):
        shop.sandbox.kubectl("--kubeconfig", widget.here / "kubeconfig", "get", "--raw=/api/v1/namespaces")


def test_each_task_reaches_the_cluster_that_it_names_and_no_other(open_shop, sandbox, tmp_path):
    """The operator's own environment is full of ways to the other cluster."""
    chart = tmp_path / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: probe, version: 1.0.0}")
    (chart / "templates/map.yaml").write_text(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}"
    )
    with Sandbox(node=False) as other:
        there = json.loads(other.kubectl("config", "view", "--raw", "-o", "json"))
        server, token = (
            there["clusters"][0]["cluster"]["server"],
            there["users"][0]["user"].get("token", "none"),
        )
        ambient = {
            "KUBECONFIG": str(other.kubeconfig),
            "K8S_AUTH_HOST": server,
            "K8S_AUTH_API_KEY": token,
            "K8S_AUTH_VERIFY_SSL": "false",
            "HELM_KUBEAPISERVER": server,
            "HELM_KUBETOKEN": token,
            "HELM_KUBEINSECURE_SKIP_TLS_VERIFY": "true",
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": server.rpartition(":")[2],
            "HOME": str(tmp_path),
        }
        sandbox.client.install_crds(crd("Plain"))
        watches = [watch(), watch("Plain", ambientCredentials=True)]
        shop = open_shop(f"--kubeconfig={sandbox.kubeconfig}", watches=watches, env=ambient)
        other.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": shop.namespace}})
        release = f"binary_path: {tool('helm')}, chart_ref: {chart}, namespace: {HERE}"
        helm = f"kubernetes.core.helm: {{{release}, %s}}"
        k8s = f"kubernetes.core.k8s: {{kind: ConfigMap, namespace: {HERE}, %s}}"
        elsewhere = f"environment: {{KUBECONFIG: {other.kubeconfig}}}"
        tasks = [
            *(module % f"name: {name}-own" for name, module in {"helm": helm, "k8s": k8s}.items()),
            helm % f"name: helm-named, kubeconfig: {other.kubeconfig}",
            k8s % f"name: k8s-named, kubeconfig: {other.kubeconfig}",
            helm % "name: helm-env" + f", {elsewhere}",
            k8s % "name: k8s-env" + f", {elsewhere}",
            k8s % "name: k8s-own-again",
        ]
        shop.widget("".join(f"- {{{task}}}\n" for task in tasks)).succeed()
        shop.widget(f"- {k8s % 'name: k8s-ambient'}", kind="Plain").succeed()

        def names(cluster):
            return {item["metadata"]["name"] for item in cluster.list("v1", "ConfigMap", shop.namespace)}

        assert names(sandbox.client) - {"kube-root-ca.crt"} == {"helm-own", "k8s-own", "k8s-own-again"}
        assert names(other.client) == {"helm-named", "k8s-named", "helm-env", "k8s-env", "k8s-ambient"}
        assert shop.get("ConfigMap", "helm-own")["metadata"]["ownerReferences"]
