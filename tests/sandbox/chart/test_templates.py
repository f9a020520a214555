"""What the chart renders without a cluster, and that it follows config/."""

import json

import pytest
import yaml
from release import chart, dist
from release.manifests import VERSION, build
from release.values_schema import SCHEMA

from support import community
from support.deployment import IMAGE, MANAGER
from support.helm import CHART, Helm, HelmError, by_name, texts

DEPLOYMENT = f"Deployment/{MANAGER}"
DATABASE = {"enabled": True, "host": "db", "dbName": "awx", "username": "awx", "password": "p"}


def template(values=None, *flags, **options):
    return Helm().template(values, *flags, **options)


def pod(objects):
    return objects[DEPLOYMENT]["spec"]["template"]["spec"]


def test_the_generated_files_are_current():
    folders = (CHART / name for name in chart.GENERATED_FOLDERS)
    wanted = chart.generated_files()
    present = {*(str(file.relative_to(CHART)) for folder in folders for file in folder.iterdir()), *wanted}
    stale = [n for n in present if not (CHART / n).exists() or (CHART / n).read_text() != wanted.get(n)]
    assert stale == [], "run `make generate`"


def test_the_schema_has_the_keys_of_the_values():
    def compare(values, schema):
        assert values.keys() == schema["properties"].keys()
        for key, value in values.items():
            if isinstance(value, dict) and "properties" in schema["properties"][key]:
                compare(value, schema["properties"][key])

    compare(yaml.safe_load((CHART / "values.yaml").read_text()), SCHEMA)


@pytest.mark.parametrize("major", [3, 4])
def test_it_passes_lint(major):
    everything = community.VALUES | {"monitoring": {"prometheus": True, "grafana": True}, "replicas": 2}
    for values in (None, everything):
        assert "0 chart(s) failed" in Helm(major).run("lint", "--strict", CHART, values=values)


@pytest.mark.parametrize(
    ("values", "folders"),
    [
        ({}, ["default"]),
        ({"allNamespaces": True}, ["overlays/all-namespaces"]),
        ({"replicas": 2}, ["overlays/two-replicas"]),
        ({"monitoring": {"prometheus": True, "grafana": True}}, ["default", "prometheus", "grafana"]),
    ],
)
def test_it_equals_kustomize_but_for_the_community_charts_names(values, folders):
    def comparable(objects):
        text = json.dumps(list(objects)).replace("proxy-rolebinding-123", "proxy-rolebinding")
        found = json.loads(text.replace("-my-awx", "").replace(', "helm.sh/chart": "awx-operator"', ""))
        for obj in found:
            if obj["kind"] in ("ClusterRole", "CustomResourceDefinition"):
                obj["metadata"] = {"name": obj["metadata"]["name"]}
            if not obj["metadata"].get("labels"):
                obj["metadata"].pop("labels", None)
        return by_name(obj for obj in found if not obj["kind"].startswith(("Namespace", "Validating")))

    ours = Helm(namespace="123").template(values, "--include-crds", "--no-hooks")
    theirs = [obj for folder in folders for obj in build(folder, "123", IMAGE)]
    assert comparable(ours.values()) == comparable(theirs)


@pytest.mark.parametrize("major", [3, 4])
def test_old_values_give_the_recorded_objects_and_all_are_kept(major):
    values = community.VALUES | {"AWX": community.VALUES["AWX"] | {"runAsRoot": True}}
    objects = Helm(major).template(values)
    assert objects["AWX/awx-demo"]["spec"] == community.FACTS["spec"]
    for name, (kind, _, wanted) in community.FACTS["secrets"].items():
        secret = objects[f"Secret/{name}"]
        assert secret["type"] == kind and texts(secret).keys() == wanted.keys()
        assert texts(secret) == wanted or "tls" in kind
    assert (
        objects["PersistentVolume/awx-demo-postgres-volume"]["spec"]["hostPath"]["path"] == "/var/lib/ignored"
    )
    for name, obj in objects.items():
        is_kept = obj["metadata"].get("annotations", {}).get("helm.sh/resource-policy") == "keep"
        assert is_kept == name.startswith(("AWX", "Secret", "PersistentVolume")), name
    assert [(one["name"], one["image"]) for one in pod(objects)["containers"]] == [("awx-manager", IMAGE)]


@pytest.mark.skipif(not community.REAL_CHART, reason="set COMMUNITY_CHART to the community chart 3.2.1")
def test_the_recorded_facts_are_true(shared, tmp_path):
    def rendered(source):
        objects = template(community.VALUES, chart=source)
        for obj in objects.values():
            obj["metadata"].pop("namespace", None)
        for name in ("Secret/awx-demo-ingress-tls", "ConfigMap/awx-operator-awx-manager-config"):
            objects[name]["data"] = sorted(objects[name]["data"])
        return objects, yaml.safe_load(Helm().run("show", "values", source))

    assert rendered(community.stand_in(tmp_path, Helm())) == rendered(community.REAL_CHART)


def test_a_new_awx_does_not_run_as_root():
    assert template({"AWX": {"enabled": True}})["AWX/awx"]["spec"] == {"admin_user": "admin"}


def test_text_stays_text():
    given = {"host": "1.10", "dbName": "#x", "username": "a: b", "password": '{{ .x }} "é" \\ \n---\nyes\n'}
    login = {"registry": "r", "username": 'a"b', "password": "c\\d"}
    objects = template(
        {
            "AWX": {"enabled": True, "name": "true", "postgres": DATABASE | given},
            "customSecrets": {"enabled": True, "cpPullCredentials": {"enabled": True, "dockerconfig": login}},
            "environment": {"A": "{{ b }}: #", "B": 10_000_000, "C": False},
        }
    )
    given["database"] = given.pop("dbName")
    defaults = {"port": "5432", "sslmode": "prefer", "target_session_attrs": "any", "type": "unmanaged"}
    assert texts(objects["Secret/true-postgres-configuration"]) == given | defaults
    read = json.loads(texts(objects["Secret/true-cp-pull-credentials"])[".dockerconfigjson"])["auths"]["r"]
    assert (read["username"], read["password"]) == ('a"b', "c\\d")
    assert objects["AWX/true"]["spec"]["postgres_configuration_secret"] == "true-postgres-configuration"
    settings = objects["ConfigMap/awx-operator-awx-manager-config"]["data"]
    assert settings == {"A": "{{ b }}: #", "B": "10000000", "C": "false"}


@pytest.mark.parametrize("major", [3, 4])
def test_a_whole_number_keeps_its_digits(major):
    values = {"AWX": {"enabled": True, "postgres": DATABASE | {"password": 1234567890, "port": 5433}}}
    secret = texts(
        Helm(major).template(values, "--set=AWX.postgres.username=42")["Secret/awx-postgres-configuration"]
    )
    assert (secret["password"], secret["port"], secret["username"]) == ("1234567890", "5433", "42")


def test_the_authorities_share_a_secret_unless_one_is_named():
    both = {"ldapCacert": {"enabled": True, "crt": "L"}, "bundleCacert": {"enabled": True, "crt": "B"}}
    values = {"AWX": {"enabled": True}, "customSecrets": {"enabled": True, **both}}
    assert texts(template(values)["Secret/awx-custom-certs"]) == {"ldap-ca.crt": "L", "bundle-ca.crt": "B"}
    apart = template(values, "--set=AWX.spec.bundle_cacert_secret=mine")
    assert (texts(apart["Secret/awx-custom-certs"]), texts(apart["Secret/mine"])) == (
        {"ldap-ca.crt": "L"},
        {"bundle-ca.crt": "B"},
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("customSecrets: {enabled: true, admin: {enabled: true}}", "customSecrets.admin.password is empty"),
        ("customSecrets: {enabled: true, admin: {enabled: true, password: 7.70}}", "put it in quotes"),
        ("customSecrets: {enabled: true, ldap: {enabled: true, password: yes}}", "ldap.password is not read"),
        ("customSecrets: {enabled: true, ingressTls: {enabled: true, selfSignedCert: true}}", "hostname"),
        ("AWX: {enabled: true, postgres: {enabled: true}}", "AWX.postgres.host is empty"),
        ("AWX: {postgres: {sslmode: on-ish}}", "sslmode"),
        ("AWX: {spec: {projects_persistence: true}}\ncustomVolumes: {projects: {enabled: true}}", "hostPath"),
        ("monitoring: {promethus: true}", "promethus"),
        ("replicas: two", "replicas"),
    ],
)
def test_a_bad_value_is_named(values, message):
    with pytest.raises(HelmError, match=message) as error:
        template(values)
    assert "7.7" not in str(error.value)


def test_overrides_that_were_written_for_upstreams_pod_give_one_that_works():
    containers = [
        {"name": "kube-rbac-proxy", "image": "proxy"},
        {"name": "awx-manager", "image": "mirror.example.org/awx-operator:2.19.1"},
        {"name": "logs", "image": "logs"},
    ]
    manager = {
        "args": ["--metrics-bind-address=127.0.0.1:8080", "--leader-elect", "--max-concurrent-reconciles=2"],
        "env": [{"name": "WATCH_NAMESPACE", "value": "a,b"}],
        "volumeMounts": [{"name": "ca", "mountPath": "/ca"}],
        "securityContext": {"readOnlyRootFilesystem": False},
    }
    spec = {"containers": containers, "volumes": [{"name": "ca", "emptyDir": {}}], "nodeSelector": {"a": "b"}}
    objects = template(
        {
            "operator-controller": {"spec": {"replicas": 3, "template": {"spec": spec}}},
            "operator-controller-containers": {"awx-manager": manager, "logs": {"image": "newer"}},
            "customSecrets": None,
        }
    )
    (got, sidecar), (usual,) = pod(objects)["containers"], pod(template())["containers"]
    assert (got["image"], got["env"], sidecar["image"]) == (IMAGE, manager["env"], "newer")
    assert got["args"] == [*usual["args"], "--max-concurrent-reconciles=2"]
    assert got["securityContext"] == usual["securityContext"] | manager["securityContext"]
    assert [one["name"] for one in got["volumeMounts"] + pod(objects)["volumes"]] == ["tmp", "ca"] * 2
    assert f"PodDisruptionBudget/{MANAGER}" in objects
    assert objects["Job/awx-operator-update-crds"]["spec"]["template"]["spec"]["nodeSelector"] == {"a": "b"}


def test_the_value_image_wins_over_a_containers():
    flags = ["--set=operator-controller-containers.awx-manager.image=own:1"]
    for more, image in (([], "own:1"), (["--set=image=newer:2"], "newer:2")):
        objects = template(None, *flags, *more)
        job = objects["Job/awx-operator-update-crds"]["spec"]["template"]["spec"]
        assert pod(objects)["containers"][0]["image"] == job["containers"][0]["image"] == image


def test_without_rbac_nothing_needs_cluster_wide_rights():
    kinds = {obj["kind"] for obj in template({"rbac": {"create": False}, "replicas": 0}).values()}
    assert kinds == {"ServiceAccount", "ConfigMap", "Service", "Deployment"}


def test_extra_objects_are_templates_and_those_with_data_are_kept():
    def named(kind, name):
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}

    several = yaml.safe_dump_all([named("Service", "{{ .Release.Name }}"), named("Secret", "s")])
    listed = {"apiVersion": "v1", "kind": "List", "items": [named("PersistentVolumeClaim", "c")]}
    objects = template({"extraDeploy": [f"# Two.\n---\n{several}", listed]})
    assert objects["Service/my-awx"] == named("Service", "my-awx")
    for name in ("Secret/s", "PersistentVolumeClaim/c"):
        assert objects[name]["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}


def test_a_releases_chart_and_manifests_name_its_image(tmp_path):
    image = "registry.example.org/awx-operator:1@sha256:" + "0" * 64
    dist.write(tmp_path, image)
    package = tmp_path / f"awx-operator-{VERSION}.tgz"
    install = by_name(yaml.load_all((tmp_path / "install.yaml").read_text(), yaml.CSafeLoader))
    for objects in (install, template(chart=package)):
        assert pod(objects)["containers"][0]["image"] == image
    assert image not in Helm().run("show", "values", package)
    assert yaml.safe_load((tmp_path / "awx-demo.yaml").read_text())["metadata"]["namespace"] == "awx"
