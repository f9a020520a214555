"""`render`, and the masking that all commands share."""

import base64
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.cli.masking import Masker
from awx_operator.core.objects import manifest
from support.awx import EXTERNAL_DATABASE


def rendered(cli, *words):
    done = cli("render", "-f", *words)
    assert done.code == 0, done.err
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in yaml.safe_load_all(done.out)}


def secret(name, **values):
    return manifest("Secret", name, stringData=values)


def test_the_same_file_gives_the_same_objects_in_either_format(cli, write):
    objects = rendered(cli, write(replicas=3), "-n", "team")
    assert cli("render", "-f", "awx.yaml", "-n", "team", "-o", "json").json["items"] == list(objects.values())
    assert objects["Deployment/demo-web"]["spec"]["replicas"] == 3
    assert {item["metadata"]["namespace"] for item in objects.values()} == {"team"}
    assert {"StatefulSet/demo-postgres-15", "Job/demo-migration-24.6.1", "Secret/demo-secret-key"} < set(
        objects
    )


@pytest.mark.parametrize(
    "case",
    ["05-route-edge", "08-external-database", "12-ca-bundles-ldap", "13-metrics-utility", "16-mesh-ingress"],
)
def test_it_has_every_object_that_upstream_makes(cli, shared, case):
    folder = shared / "upstream/cases" / case
    given = {
        f"{item['kind']}/{item['metadata']['name']}"
        for item in yaml.safe_load_all((folder / "input.yaml").read_text())
    }
    recorded = set(json.loads((folder / "objects.json").read_text())) - given
    assert recorded - set(cli_names(cli, folder / "input.yaml")) == set()


def cli_names(cli, file):
    return [
        f"{item['kind']}/{item['metadata']['name']}"
        for item in cli("render", "-f", file, "-ojson").json["items"]
    ]


def test_a_named_secret_comes_from_the_file_or_is_assumed(cli, write):
    managed = secret("db", **EXTERNAL_DATABASE, type="managed")
    assert "StatefulSet/demo-postgres-15" in cli_names(
        cli, write(managed, postgres_configuration_secret="db")
    )
    assumed = cli("render", "-f", write(postgres_configuration_secret="db"))
    assert assumed.code == 0 and "StatefulSet" not in assumed.out and "Secret db" in assumed.err


def test_what_the_operator_would_refuse_prints_no_objects(cli, write):
    unsound = cli("render", "-f", write(secret("db", host="h"), postgres_configuration_secret="db"))
    invalid = cli("render", "-f", write(replica=1))
    assert (unsound.code, unsound.out, invalid.code, invalid.out) == (1, "", 1, "")
    assert "has no key port" in unsound.err and "did you mean replicas?" in invalid.err


def test_the_operators_variables_come_from_the_flag_and_not_from_the_shell(cli, write, monkeypatch):
    monkeypatch.setenv("RELATED_IMAGE_AWX_REDIS", "from-the-shell")
    out = cli("render", "-f", write(), "--env", "RELATED_IMAGE_AWX=mirror.example.org/awx:24.6.1").out
    assert "image: mirror.example.org/awx:24.6.1" in out and "from-the-shell" not in out


def test_no_secret_value_is_printed(cli, write):
    file = write(
        secret("db", **EXTERNAL_DATABASE | {"password": "MARK-database"}),
        secret("tls", **{"tls.crt": "certificate", "tls.key": "MARK-route"}),
        postgres_configuration_secret="db",
        ingress_type="Route",
        route_tls_secret="tls",
        task_extra_env="- {name: INNOCENT, value: MARK-env}\n- {name: WORKERS, value: '4'}",
        init_container_extra_commands="login MARK-database; curl https://me:MARK-url@example.org",
        extra_settings=[
            {"setting": "EMAIL_HOST_PASSWORD", "value": "'MARK-mail'"},
            {"setting": "INNOCENT", "value": {"inner": ["MARK-nested"]}},
            {"setting": "COMMENTED", "value": "1  # MARK-comment"},
            {"setting": "MAX_PAGE_SIZE", "value": 500},
        ],
    )
    done = cli("render", "-f", file, "--env", "HTTP_PROXY=http://me:MARK-proxy@proxy.example.org")
    assert done.code == 0 and "MARK" not in done.out + done.err
    assert base64.b64encode(b"DATABASES").decode() not in done.out
    assert "MAX_PAGE_SIZE = 500" in done.out and "value: '4'" in done.out and "@proxy.example.org" in done.out


@given(st.text(max_size=20).map(lambda text: f"{text}MARK"), st.sampled_from([str, repr]))
def test_a_setting_is_masked_whatever_its_text(value, quote):
    spec = {"extra_settings": [{"setting": "A", "value": quote(value)}], "web_extra_env": value}
    objects = [
        manifest("AWX", "a", spec=spec),
        manifest("ConfigMap", "a", data={"settings": f"A = {quote(value)}"}),
    ]
    assert "MARK" not in str([Masker().object(item) for item in objects])


@pytest.mark.parametrize(
    "value",
    [
        " + ".join(["'Pl4nted-word'"] * 600),
        "'Pl4nted-word'" + ".strip()" * 400,
        " if A else ".join(["'Pl4nted-word'"] * 400),
        "[" * 150 + "'Pl4nted-word'" + "]" * 150,
        f"['Pl4nted-word', 0x{'f' * 5000}]",
        "1\nif A: pass\n" + "elif B: C = 'Pl4nted-word'\n" * 400,
    ],
    ids=["sum", "calls", "choices", "lists", "number", "statements"],
)
def test_a_setting_of_any_depth_is_masked_and_the_next_is_still_shown(cli, write, value):
    settings = [{"setting": "BANNER", "value": value}, {"setting": "MAX_PAGE_SIZE", "value": 500}]
    done = cli("render", "-f", write(extra_settings=settings))
    assert done.code == 0, done.err
    assert "BANNER = " in done.out and "MAX_PAGE_SIZE = 500" in done.out
    assert "Pl4nted" not in done.out + done.err


def test_fields_of_a_managed_database_are_idle_only_if_its_secret_is_known_to_be_external(cli, write):
    spec = {"postgres_configuration_secret": "db", "postgres_storage_class": "fast", "nodeport_port": 30080}
    unknown = cli("render", "-f", write(**spec)).err
    assert "postgres_storage_class" not in unknown and "nodeport_port has no effect" in unknown
    external = cli("render", "-f", write(secret("db", **EXTERNAL_DATABASE), **spec)).err
    assert "postgres_storage_class has no effect on a database that is not managed" in external


def test_templates_routes_policies_and_proxies_are_shown(cli, write):
    spec = {
        "web_pod_template": {"spec": {"dnsPolicy": "Default"}},
        "ingress_type": "httproute",
        "gateway_parent_refs": [{"name": "public"}],
        "network_policy": True,
        "metrics": True,
        "https_proxy": "http://proxy.example.org:3128",
        "service_type": "LoadBalancer",
        "loadbalancer_source_ranges": ["192.0.2.0/24"],
    }
    objects = rendered(cli, write(**spec))
    assert objects["Deployment/demo-web"]["spec"]["template"]["spec"]["dnsPolicy"] == "Default"
    assert objects["HTTPRoute/demo"]["spec"]["parentRefs"][0]["name"] == "public"
    assert objects["Service/demo-service"]["spec"]["loadBalancerSourceRanges"] == ["192.0.2.0/24"]
    assert objects["ConfigMap/demo-proxy-env"]["data"]["HTTPS_PROXY"] == spec["https_proxy"]
    assert {"NetworkPolicy/demo-web", "ServiceMonitor/demo"} < set(objects)
