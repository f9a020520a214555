"""The models, and what is generated from them."""

import functools

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.core.findings import Stalled
from awx_operator.spec.advice import unused_fields
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.backup import BackupSpec
from awx_operator.spec.crd import KINDS, definition
from awx_operator.spec.embedded_yaml import check_expanded_size
from awx_operator.spec.generate import generated_files
from awx_operator.spec.mesh_ingress import MeshIngressSpec
from awx_operator.spec.parse import parse_spec
from awx_operator.spec.values import amount
from kube_sandbox.client import load_objects
from support.awx_offline import instance, parse
from support.paths import ROOT


@pytest.mark.parametrize(("path", "text"), generated_files().items(), ids=generated_files())
def test_generated_files_have_not_drifted(path, text):
    assert (ROOT / path).read_text() == text, "run `make generate`"


@pytest.mark.parametrize(
    "kind",
    [kind for kind in KINDS if kind.name not in ("AWXBackupSchedule", "AWXDrill")],
    ids=lambda kind: kind.name,
)
def test_the_crds_accept_all_that_upstreams_accept_with_the_same_defaults(shared, kind):
    (upstream,), ours = load_objects(shared / f"upstream/schemas/{kind.plural}.yaml"), definition(kind)
    assert ours["spec"]["names"] == upstream["spec"]["names"]
    (theirs,), (mine,) = upstream["spec"]["versions"], ours["spec"]["versions"]
    assert mine["name"] == theirs["name"]
    assert_accepts(mine["schema"]["openAPIV3Schema"], theirs["schema"]["openAPIV3Schema"], kind.name)


def assert_accepts(ours, theirs, path):
    assert ours.get("default") == theirs.get("default"), path
    assert ours.get("type", theirs.get("type")) == theirs.get("type"), path
    assert set(ours.get("required", [])) <= set(theirs.get("required", [])), path
    assert "enum" not in ours or set(ours["enum"]) >= set(theirs["enum"]), path
    assert not ours.keys() & {"pattern", "minimum", "maximum", "maxLength", "format"}, path
    keeps_unknown = ours.get("x-kubernetes-preserve-unknown-fields")
    assert keeps_unknown or not theirs.get("x-kubernetes-preserve-unknown-fields"), path
    if "items" in theirs:
        assert_accepts(ours["items"], theirs["items"], f"{path}[]")
    if "properties" in ours or not keeps_unknown:
        for name, part in theirs.get("properties", {}).items():
            assert_accepts(
                ours.get("additionalProperties") or ours["properties"][name], part, f"{path}.{name}"
            )


def test_a_resource_without_a_spec_gets_every_default():
    spec, warnings = parse_spec(AWXSpec, {"metadata": {"name": "demo"}})
    assert (spec.replicas, spec.web_manage_replicas, spec.web_readiness_initial_delay, warnings) == (
        1,
        True,
        20,
        [],
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"replicas": -1}, "replicas: should be greater than or equal to 0, not -1"),
        (
            {"service_type": "Magic"},
            "service_type: should be 'LoadBalancer', 'ClusterIP' or 'NodePort', not 'Magic'",
        ),
        ({"image": "example.org/awx"}, "image: needs image_version"),
        ({"ingress_path": "/awx(/|$)"}, "ingress_path: must be a path"),
        ({"ingress_path": "/a; return 200"}, "ingress_path:"),
        ({"nginx_worker_cpu_affinity": "auto; daemon on"}, "nginx_worker_cpu_affinity:"),
        ({"api_urlpattern_prefix": "a|b"}, "api_urlpattern_prefix:"),
        (
            {"web_resource_requirements": {"limits": {"memory": "2 GB"}}},
            "web_resource_requirements.limits.memory: '2 GB' is not a quantity",
        ),
        ({"ee_images": [{"name": "mine"}]}, "ee_images[0].image: is required"),
        ({"web_extra_env": "- value: x"}, "web_extra_env: line 1: this item needs a `name`"),
        ({"ldap_password_secret": "My Secret"}, "ldap_password_secret: must be an object's name"),
        ({"pg_dump_suffix": "--exclude-table-data 'a"}, "pg_dump_suffix: No closing quotation"),
        ({"ingress_type": "route", "route_tls_termination_mechanism": "passthrough"}, "route_tls_secret:"),
        (
            {"extra_settings_files": {"secrets": [{"name": "s", "key": "ldap.py"}]}},
            "extra_settings_files: another file",
        ),
    ],
)
def test_a_bad_value_is_named_with_what_is_accepted(spec, message):
    with pytest.raises(Stalled) as caught:
        parse(**spec)
    assert str(caught.value).startswith(message)


@pytest.mark.parametrize("field", ["external_hostname", "external_ipaddress"])
def test_a_mesh_address_must_be_one(field):
    with pytest.raises(Stalled, match=field):
        parse("hop", MeshIngressSpec, deployment_name="demo", **{field: "a`) || Host(`b"})


@pytest.mark.parametrize(
    "text", ["cn=svc,dc=example,dc=org", "smtp.example.com", "https://x.example", "two words", ""]
)
def test_an_extra_setting_that_is_text_is_told_how_to_quote_it_and_is_not_repeated(text):
    with pytest.raises(Stalled) as caught:
        parse(extra_settings=[{"setting": "AUTH_LDAP_BIND_DN", "value": text}])
    assert str(caught.value).startswith("extra_settings: the line for AUTH_LDAP_BIND_DN")
    assert str(caught.value).endswith("""quote it twice: "'...'\"""")
    assert not text or text not in str(caught.value)


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("A", "false", "write its value as False"),
        ("A", " FALSE ", "write its value as False"),
        ("A", "no", "write its value as False"),
        ("A", "true", "write its value as True"),
        ("A", "null", "write its value as None"),
        ("A", '{"on": false}', "inside its value, write True, False and None"),
        ("A", "[one, two]", "in a list or mapping, quote each text"),
        ("A B", "'text'", "`setting` must be a name in capitals"),
        ("a['b']", 1, "`setting` must be a name in capitals"),
        pytest.param("A", "+".join(["'a'"] * 20_000), "more parts than Python can compile", id="chain"),
    ],
)
def test_advice_for_a_setting_keeps_what_its_value_means(setting, value, cure):
    with pytest.raises(Stalled, match=cure):
        parse(extra_settings=[{"setting": setting, "value": value}])


PASSWORD = "Tr0ub4dor"
SECRET_NAMES = [name for name in AWXSpec.model_fields if name.endswith("_secret")]


@pytest.mark.parametrize(
    "spec",
    [
        *({name: PASSWORD} for name in SECRET_NAMES),
        {"admin_password_secret": {"password": PASSWORD}},
        {"image_pull_secrets": [PASSWORD]},
        {"image_pull_secrets": PASSWORD},
        {"ingress_hosts": [{"tls_secret": PASSWORD}]},
        {"extra_settings_files": {"secrets": [{"name": PASSWORD, "key": "a.py"}]}},
        {"extra_settings": [f"TOKEN = {PASSWORD}"]},
        {"extra_settings": [{"setting": f"TOKEN = {PASSWORD}!"}]},
        *({"web_extra_env": f"- name: A\n  value: {mark}{PASSWORD}"} for mark in [*"*&!@`%|>[{'\"", "!a!"]),
    ],
    ids=str,
)
def test_a_password_in_the_wrong_place_is_refused_and_not_repeated(spec):
    with pytest.raises(Stalled) as caught:
        parse(**spec)
    assert str(caught.value).startswith(*spec)
    assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize("s3", [{"secret": PASSWORD}, {"endpoint": f"https://me:{PASSWORD}@s3.example.org"}])
def test_nor_is_a_buckets(s3):
    with pytest.raises(Stalled, match=r"^s3\.") as caught:
        parse("one", BackupSpec, deployment_name="demo", s3={"bucket": "vault", **s3})
    assert PASSWORD not in str(caught.value)


def nested(levels):
    return functools.reduce(lambda inner, _: {"a": inner}, range(levels), 1)


@pytest.mark.parametrize("levels", [25, 1200])
def test_a_field_that_no_backup_could_hold_is_refused(levels):
    with pytest.raises(Stalled, match=r"^affinity: is nested beyond the limit of 24 levels"):
        parse(affinity=nested(levels))
    check_expanded_size(yaml.safe_dump({"spec": {"affinity": parse(affinity=nested(24))[0].affinity}}))


@pytest.mark.parametrize(
    "code",
    [
        "os.environ.get('X', socket.gethostname())",
        "LDAPSearch('ou=a', ldap.SCOPE_SUBTREE, '(uid=%(user)s)')",
        "GroupOfNamesType(name_attr='cn')",
        "[host for host in ALLOWED_HOSTS]",
        "lambda request: request.user",
        "1\nimport json\nY = json.loads('1')",
    ],
)
def test_an_extra_setting_may_be_any_code_that_can_run(code):
    assert parse(extra_settings=[{"setting": "X", "value": code}])[0].extra_settings[0].line == f"X = {code}"


def test_only_listed_variables_are_replaced():
    spec, warnings = parse(
        hostname="{{ ansible_operator_meta.name }}.{{ansible_operator_meta.namespace}}.example.org",
        annotations="a: '{% raw %}{{ .Data }}{% endraw %}'",
        admin_email="{{ 6 * 7 }}",
    )
    assert (spec.hostname, spec.annotations, spec.admin_email) == (
        "demo.team.example.org",
        {"a": "{{ .Data }}"},
        "{{ 6 * 7 }}",
    )
    assert [(item.reason, item.message.split(":")[0]) for item in warnings] == [
        ("TemplateIgnored", "admin_email")
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"image_version": "24.5.0"}, "image_version has no effect without image"),
        ({"nodeport_port": 30080}, "nodeport_port has no effect unless service_type is NodePort"),
        (
            {"route_tls_termination_mechanism": "passthrough"},
            "route_tls_termination_mechanism has no effect unless ingress_type is Route",
        ),
        (
            {"postgres_label_selector": "a=b"},
            "postgres_label_selector has no effect: the database is reached through its Service",
        ),
        (
            {"task_readiness_period": 10},
            "The task readiness probe takes several seconds, so it cannot pass; raise task_readiness_timeout",
        ),
        ({"web_replica": 2}, "web_replica is not a known field; did you mean web_replicas?"),
    ],
)
def test_a_field_that_does_nothing_is_reported(spec, message):
    parsed, warnings = parse(**spec)
    warnings += unused_fields(parsed, managed_database=True, openshift=False)
    assert [item.message for item in warnings] == [message]


def test_images_come_from_the_spec_then_the_environment_then_the_defaults():
    environment = {
        "RELATED_IMAGE_AWX": "mirror/awx:1",
        "RELATED_IMAGE_AWX_REDIS": "mirror/redis:1",
        "RELATED_IMAGE_AWX_POSTGRES": "",
        "DEFAULT_AWX_VERSION": "24.5.0",
    }
    images = instance(
        "demo", environment, redis_image="own/redis@sha256", redis_image_version="a" * 64, image_version="9"
    ).images
    assert (images.awx, images.redis) == ("mirror/awx:1", "own/redis@sha256:" + "a" * 64)
    assert (images.postgres, images.init) == (
        "quay.io/sclorg/postgresql-15-c9s:latest",
        "quay.io/ansible/awx-ee:24.5.0",
    )


@given(
    st.integers(0, 10**9),
    st.sampled_from([("", 1), ("k", 1000), ("Ki", 1024), ("G", 10**9), ("Gi", 2**30), ("e3", 1000)]),
)
def test_quantities(number, unit):
    assert amount(f"{number}{unit[0]}") == number * unit[1] == amount(f"{number * unit[1]}000m")
