"""Routes, network policies, spreading, proxies and Pod Security, as far as no cluster is needed."""

from dataclasses import replace

import pytest

from awx_operator.core.findings import Stalled
from awx_operator.core.objects import pod_spec
from awx_operator.diagnosis.routes import route_findings
from awx_operator.manifests import gateway, mesh, network_policies, pod_security, postgres, spreading
from awx_operator.manifests.addresses import without_addresses
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.execution import Execution
from awx_operator.manifests.guard import guard_job
from awx_operator.manifests.jobs import Jobs
from support.awx_offline import MANAGED, container, inputs, instance, parse
from support.awx_scene import Scene

ROUTED = {"ingress_type": "httproute", "gateway_parent_refs": [{"name": "one"}, {"name": "two"}]}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"ingress_type": "httproute"}, "gateway_parent_refs: an HTTPRoute needs"),
        ({"gateway_parent_refs": [{"name": "a", "section": "b"}]}, r"gateway_parent_refs\[0\].section: "),
        ({"loadbalancer_source_ranges": ["192.0.2.1/24"]}, r"ranges\[0\]: must be a network's first address"),
        (
            {"https_proxy": "me:password@proxy:3128"},
            "^https_proxy: must be a URL such as http://proxy.example.org:3128$",
        ),
        (
            {
                "execution_pod_template": {"spec": {}},
                "extra_settings": [{"setting": "DEFAULT_EXECUTION_QUEUE_POD_SPEC_OVERRIDE", "value": "'a'"}],
            },
            "execution_pod_template: .* would undo it",
        ),
    ],
)
def test_bad_input_is_named(spec, said):
    with pytest.raises(Stalled, match=said):
        parse(**spec)


def verdicts(**said):
    route = gateway.http_route(instance(**ROUTED))
    route["metadata"] |= {"namespace": "team", "generation": 2, "creationTimestamp": "2024-01-01T00:00:00Z"}
    route["status"] = {
        "parents": [
            {
                "parentRef": {"name": name, "namespace": "team"},
                "conditions": [{"type": "Accepted", "status": status, "observedGeneration": generation}],
            }
            for name, (status, generation) in said.items()
        ]
    }
    return [finding.severity for finding in route_findings(route)[0]]


def test_a_route_stalls_only_when_every_gateway_refuses_it_as_it_is_now():
    assert verdicts(one=("True", 2), two=("True", 1)) == []
    assert verdicts(one=("False", 2), two=("False", 2)) == ["stalled"] * 2
    assert verdicts(one=("True", 2), two=("False", 2)) == ["warning"]
    assert verdicts(one=("False", 1), two=("False", 1)) == verdicts(gone=("True", 2)) == ["warning"]


def test_a_copy_gets_no_route_that_would_answer_for_every_host():
    spec = parse(**ROUTED, ingress_hosts=[{"hostname": "awx.example.org"}])[0]
    assert without_addresses(spec, ["awx.example.org"]).ingress_type == "none"


def is_allowed(policies, source, target, port):
    """A model of Kubernetes's rules, for pods of one namespace. The lab enforces none."""

    def picks(selector, labels):
        return spreading.selects({"spec": {"selector": selector}}, labels)

    def passes(direction, own, peer):
        chosen = [item["spec"] for item in policies if direction in item["spec"]["policyTypes"]]
        chosen = [item for item in chosen if picks(item["podSelector"], own)]
        return not chosen or any(
            any(entry["port"] == port for entry in rule["ports"])
            and any(picks(entry["podSelector"], peer) for entry in rule.get("from", [{"podSelector": {}}]))
            for item in chosen
            for rule in item.get(direction.lower(), [])
        )

    return passes("Egress", source, target) and passes("Ingress", target, source)


def test_the_policies_let_through_what_is_needed_and_nothing_else():
    awx, given = instance(), inputs(database=MANAGED | {"host": "demo-postgres-15"})
    task, jobs = Deployments(awx, given).task(), Jobs(awx, given)
    workloads = {
        "web": Deployments(awx, given).web(),
        "task": task,
        "database": postgres.stateful_set(awx, given, {}, None),
        "migration": jobs.migration(),
        "guard": guard_job(awx, pod_spec(task), {}, 0, 0),
        "register": mesh.registration_job(jobs, "image", "hop", "host"),
        "neighbour": Deployments(instance("other"), given).task(),
    }
    pods = {name: item["spec"]["template"]["metadata"]["labels"] for name, item in workloads.items()}
    pods |= {"hop": {"app.kubernetes.io/name": "hop"}, "outside": {}}
    policies = [*network_policies.of_instance(awx, given), network_policies.of_hop("hop", pods["hop"])]

    def sources(target, port):
        return {name for name in pods if is_allowed(policies, pods[name], pods[target], port)}

    free = {"web", "task", "guard", "neighbour", "outside"}
    assert sources("database", 5432) == {"web", "task", "migration", "guard", "register"}
    assert sources("web", 8052) == sources("hop", 27199) == sources("outside", 443) == free
    assert sources("outside", 53) == free | {"migration", "register"}
    assert sources("web", 8050) == sources("task", 8014) == sources("migration", 5432) == set()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, True),
        ({"affinity": {"nodeAffinity": {"a": "b"}}}, True),
        ({"web_pod_template": {"spec": {"affinity": {"podAntiAffinity": {}}}}}, False),
        ({"topology_spread_constraints": "- {topologyKey: zone}"}, False),
        ({"projects_persistence": True}, False),
        ({"projects_persistence": True, "replicas": 2}, True),
        (
            {"projects_persistence": True, "replicas": 2, "projects_storage_access_mode": "ReadWriteOnce"},
            False,
        ),
    ],
)
def test_pods_are_spread_unless_the_user_or_a_volume_says_otherwise(spec, expected):
    assert spreading.is_spread(Deployments(instance(**spec), inputs()).web()) == expected


def test_an_instances_proxy_goes_before_the_operators_and_only_it_reaches_playbooks():
    operators = {"HTTPS_PROXY": "http://shared:1", "NO_PROXY": "a"}
    plain, own = (
        instance("demo", operators),
        instance("demo", operators, https_proxy="http://own:1", no_proxy="b"),
    )
    assert own.proxies["HTTPS_PROXY"] == "http://own:1" and own.proxies["NO_PROXY"].startswith("b,localhost")
    for awx in (plain, own):
        receptor = container(Deployments(awx, inputs()).task(), "demo-ee")
        (worker,) = Execution(awx, inputs()).job_pod_template()["spec"]["containers"]
        assert ("KUBERNETES_SERVICE_HOST" in str(receptor), "envFrom" in worker) == (awx is own, awx is own)


def test_restricting_keeps_the_users_that_the_spec_or_the_image_has_chosen():
    chosen = pod_security.restricted(instance(security_context_settings={"runAsUser": 5, "fsGroup": 6})).spec
    assert {
        "runAsUser": 5,
        "fsGroup": 6,
        "runAsNonRoot": True,
    }.items() <= chosen.security_context_settings.items()
    others = instance(
        security_context_settings={"runAsUser": 0}, postgres_image="postgres", postgres_image_version="15"
    )
    assert pod_security.restricted(others).spec == others.spec
    assigned = pod_security.restricted(replace(instance(), openshift=True)).spec
    assert "runAsUser" not in assigned.security_context_settings | assigned.postgres_security_context_settings


def test_an_existing_instance_keeps_its_users_and_the_pod_for_its_playbooks():
    scene = Scene(image_pull_secrets=["mirror"])
    scene.keep("record")
    assert scene.step("pod_security") == [] and "shapes_job_pods" not in scene.state
    assert scene.plan()._provisions.is_done(scene.plan()._awx.state)
