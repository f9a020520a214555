"""Every field changes what the operator would do, or is marked as inert.

The plans are pure, so one installed instance is read once, and each field is planned against that.
"""

import copy
import json

import pytest

from awx_operator.controllers.awx.installer import Installer
from awx_operator.controllers.mesh_ingress.steps import MeshIngress
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import manifest
from awx_operator.instance.lock import Lock
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.base import Inert
from awx_operator.spec.crd import field_schemas
from awx_operator.spec.environment import Environment
from awx_operator.spec.mesh_ingress import MeshIngressSpec
from awx_operator.spec.upgrades import Upgrades
from support.awx import EXTERNAL_DATABASE
from support.awx_offline import Observed

SECRET_KEYS = [
    "secret_key",
    "secret",
    "url",
    "bundle-ca.crt",
    "ldap-ca.crt",
    "ldap-password",
    "tls.crt",
    "tls.key",
    "a.py",
]
SAMPLES = {
    "ee_images": [{"name": "mine", "image": "mine:1"}],
    "extra_settings": [{"setting": "X", "value": 1}],
    "postgres_extra_settings": [{"setting": "x", "value": "1"}],
    "extra_settings_files": {"secrets": [{"name": "sample", "key": "a.py"}]},
    "host_aliases": [{"ip": "192.0.2.1"}],
    "ingress_hosts": [{"hostname": "h"}],
    "postgres_storage_requirements": {"requests": {"storage": "9Gi"}},
    "additional_labels": ["team"],
    "ingress_path": "/awx",
    "ingress_controller": "contour",
    "public_base_url": "https://example.org",
    "csrf_cookie_secure": "true",
    "session_cookie_secure": "true",
    "receptor_log_level": "debug",
    "nginx_worker_cpu_affinity": "01",
    "image_pull_policy": "Always",
    "service_type": "NodePort",
    "ingress_type": "Ingress",
    "loadbalancer_protocol": "https",
    "route_tls_termination_mechanism": "Passthrough",
    "external_ipaddress": "192.0.2.1",
    "garbage_collect_secrets": False,
    "deployment_type": "other",
    "upgrade_drain_timeout": "5m",
    "postgres_version": 16,
    "gateway_parent_refs": [{"name": "another"}],
    "loadbalancer_source_ranges": ["192.0.2.0/24"],
    **dict.fromkeys(["http_proxy", "https_proxy"], "http://sample"),
}
RECORDS = ("-operator-state", "-served-spec")
# What must be set beside the fields that begin like this.
CONTEXTS = {
    "admin_": {"admin_user": "root"},
    "ca_trust_bundle": {"postgres_configuration_secret": "sample"},
    "pg_dump_suffix": {"old_postgres_configuration_secret": "sample"},
    "gateway_": {"ingress_type": "HTTPRoute", "gateway_parent_refs": [{"name": "one"}]},
    "no_proxy": {"http_proxy": "http://sample"},
    "nodeport_": {"service_type": "NodePort"},
    "loadbalancer_": {"service_type": "LoadBalancer"},
    "ingress_": {"ingress_type": "Ingress"},
    "hostname": {"ingress_type": "Ingress"},
    "route_": {"ingress_type": "Route", "route_tls_secret": "another"},
    "projects_": {"projects_persistence": True},
    "init_projects_": {"projects_persistence": True},
    "postgres_init_": {"postgres_data_volume_init": True},
    "metrics_utility_": {"metrics_utility_enabled": True},
    **{
        f"{part}_{probe}_": {f"{part}_{probe}_period": 1}
        for part in ("web", "task")
        for probe in ("liveness", "readiness")
    },
    **{
        image: {image: "a", f"{image}_version": "b"}
        for image in ("redis_image", "postgres_image", "init_container_image")
    },
    "image_version": {"image": "a", "image_version": "b"},
}


def sample(name, schema, default):
    if name in SAMPLES:
        return SAMPLES[name]
    if name.endswith("_resource_requirements"):
        return {"limits": {"cpu": "3"}}
    if name.endswith("_pod_template"):
        return {"spec": {"dnsPolicy": "Default"}}
    yaml_text = {"YAML mapping": "a: b", "YAML list": "- {name: a, mountPath: /a}"}.get(
        schema.get("contentMediaType")
    )
    by_type = {
        "boolean": not default,
        "integer": 4000,
        "array": ["sample"],
        "object": {"a": "b"},
        "string": "sample",
    }
    return yaml_text or by_type.get(schema.get("type"), "77Gi")


def planned(plan, steps, resource, objects):
    """Less the records, which follow any change of the spec."""
    groups = {"route.openshift.io"} if resource["spec"].get("ingress_type") == "Route" else set()
    steps_of = plan(resource, Observed(objects, groups), Environment({}))
    changes = [change for step in steps for change in steps_of.take(step).changes]
    return json.dumps(
        [change for change in changes if not change["object"]["metadata"]["name"].endswith(RECORDS)]
    )


def effects(model, context_of, outcome):
    """The fields whose sample changes the outcome."""
    changing = set()
    for name, schema in field_schemas(model).items():
        value = (
            schema["enum"][0]
            if name == "projects_use_existing_claim"
            else sample(name, schema, model.model_fields[name].default)
        )
        context = context_of(name)
        without = {key: item for key, item in context.items() if key != name or item != value}
        if outcome(without) != outcome(context | {name: value}):
            changing.add(name)
    return changing


@pytest.fixture
def installed(awx):
    for name in ("sample", "another"):
        awx.put_secret(
            name, EXTERNAL_DATABASE | dict.fromkeys(SECRET_KEYS, name) | {"sslmode": "verify-full"}
        )
    awx.create({"team": "a"}, garbage_collect_secrets=True).wait_until_ready()
    kinds = ("AWX", "Secret", "ConfigMap", "Deployment", "StatefulSet", "PersistentVolumeClaim")
    return [item for kind in kinds for item in awx.list(kind)]


def test_every_field_has_an_effect_or_is_marked_as_inert(installed):
    resource = installed[0]
    # Midway through a first install: the database is up, and its claim is all that is on record.
    midway = [item for item in installed if item["kind"] in ("Secret", "StatefulSet")]
    lock = Lock("demo", "AWX", "demo", resource["metadata"]["uid"]).take()["object"]
    midway.append(lock | {"metadata": lock["metadata"] | {"uid": "the-lock"}})
    steps = [
        "exposure",
        "record",
        "extras",
        "secrets",
        "database",
        "configuration",
        "growth",
        "migration",
        "workloads",
        "initialisation",
    ]

    def awx_outcome(spec):
        changed = resource | {"spec": resource["spec"] | spec}
        early = planned(Installer, ["database", "migration", "trial"], changed | {"status": {}}, midway)
        try:
            return early, planned(Installer, steps, changed, installed)
        except Stalled:
            assert spec.keys() & {"deployment_type", "secret_key_secret"}, "only these cannot change"
            return early

    def awx_context(name):
        contexts = [context for prefix, context in CONTEXTS.items() if name.startswith(prefix)]
        return CONTEXTS["image_version"] if name == "image" else next(iter(contexts), {})

    # test_changes.py and test_postgres_version.py in tests/unit/awx show theirs.
    of_changes = {*Upgrades.model_fields, "postgres_version"}
    inert = {
        name
        for name, field in AWXSpec.model_fields.items()
        if any(isinstance(mark, Inert) for mark in field.metadata)
    }
    assert AWXSpec.model_fields.keys() - effects(AWXSpec, awx_context, awx_outcome) == inert | of_changes

    second = copy.deepcopy(resource)
    second["metadata"]["name"] = "sample"
    second["metadata"]["uid"] = "another"

    def mesh_outcome(spec):
        hop = manifest("AWXMeshIngress", "hop", spec=spec)
        hop["metadata"] |= {"namespace": "any", "uid": "hop"}
        if spec.get("ingress_controller"):
            hop["spec"] = spec | {"ingress_controller": "nginx"}
        return planned(MeshIngress, ["entry", "node"], hop, [*installed, second | {"status": {}}])

    def mesh_context(name):
        kind = "Route" if name == "route_annotations" else "Ingress"
        context = {"deployment_name": "demo", "external_hostname": "hop.example.org", "ingress_type": kind}
        of_gateway = CONTEXTS["gateway_"] | {"ingress_type": "TLSRoute"}
        return context | (of_gateway if name.startswith("gateway_") else {})

    assert effects(MeshIngressSpec, mesh_context, mesh_outcome) == MeshIngressSpec.model_fields.keys()
