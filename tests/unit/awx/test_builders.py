"""What the recorded cases do not set, and where upstream's result is wrong."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.manifests import configuration, network, postgres
from awx_operator.manifests.claims import database_claim_spec
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.jobs import Jobs
from awx_operator.manifests.metrics import CronJobs
from awx_operator.manifests.parts import label_value, shortened
from awx_operator.manifests.settings import settings_file
from support.awx_offline import MANAGED, container, inputs, instance

PLACEMENT = {
    "node_selector": "zone: a",
    "tolerations": "- key: t",
    "image_pull_secrets": ["1234"],
    "control_plane_priority_class": "high",
}


def pod(workload):
    return workload["spec"].get("jobTemplate", workload)["spec"]["template"]["spec"]


def templates(spec, **secrets):
    awx, given = instance(**spec), inputs(**secrets)
    server = postgres.stateful_set(awx, given, database_claim_spec(awx), None)
    workloads = {
        "web": Deployments(awx, given).web(),
        "task": Deployments(awx, given).task(),
        "postgres": server,
    }
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}


@pytest.mark.parametrize(
    ("spec", "secrets", "rolled"),
    [
        ({"nginx_worker_processes": 2}, {}, {"web"}),
        ({"uwsgi_processes": 2}, {}, {"web"}),
        ({"public_base_url": "https://gateway.example.org"}, {}, {"web"}),
        ({"termination_grace_period_seconds": 60}, {}, {"task"}),
        ({"extra_settings": [{"setting": "X", "value": 1}]}, {}, {"web", "task"}),
        ({"postgres_extra_settings": [{"setting": "work_mem", "value": "8MB"}]}, {}, {"postgres"}),
        ({"service_type": "NodePort", "replicas": 3, "admin_user": "root"}, {}, set()),
        ({}, {"admin": {"password": "other"}}, set()),
        ({}, {"websocket": {"secret": "other"}}, {"web", "task"}),
        ({}, {"database": MANAGED | {"password": "other"}}, {"web", "task", "postgres"}),
        ({}, {"database": MANAGED | {"sslmode": "require"}}, {"web", "task"}),
    ],
)
def test_a_change_rolls_only_the_pods_that_read_it(spec, secrets, rolled):
    before, after = templates({}), templates(spec, **secrets)
    assert {name for name in before if before[name] != after[name]} == rolled


def test_the_databases_init_container_follows_its_resources():
    limits = {"limits": {"cpu": "2"}}
    server = templates({"postgres_data_volume_init": True, "postgres_resource_requirements": limits})[
        "postgres"
    ]
    assert server["spec"]["initContainers"][0]["resources"] == limits


def test_jobs_wait_for_no_other_pod_ask_for_little_and_never_run_twice_at_once():
    affinity = {"nodeAffinity": {"a": 1}, "podAffinity": {"b": 2}, "podAntiAffinity": {"c": 3}}
    resources = {"requests": {"cpu": "50m"}, "limits": {"cpu": "4", "memory": "8Gi"}}
    awx = instance(task_affinity=affinity, task_resource_requirements=resources, annotations="inject: no")
    job = Jobs(awx, inputs()).migration()
    assert pod(job)["affinity"] == {"nodeAffinity": {"a": 1}}
    assert container(job, "migration-job")["resources"] == resources | {
        "requests": {"cpu": "50m", "memory": "128Mi"}
    }
    assert job["spec"]["template"]["metadata"]["annotations"] == {"inject": "no"}
    assert job["spec"]["podReplacementPolicy"] == "Failed"


@pytest.mark.parametrize(("host", "port"), [("pooler", 5432), ("demo-postgres-15.team.svc", 6432)])
def test_the_database_is_probed_where_it_listens(host, port):
    server = templates({}, database=MANAGED | {"host": host, "port": "6432"})["postgres"]
    assert server["spec"]["containers"][0]["readinessProbe"]["tcpSocket"] == {"port": port}


def test_a_components_field_replaces_the_shared_one():
    both = templates({"node_selector": "zone: a", "web_node_selector": "disk: b"})
    assert [both[name]["spec"].get("nodeSelector") for name in both] == [{"disk": "b"}, {"zone": "a"}, None]


def test_every_auxiliary_pod_gets_the_instances_placement_and_pull_secrets():
    awx, given = instance(metrics_utility_enabled=True, **PLACEMENT), inputs(old_database=MANAGED)
    jobs = Jobs(awx, given)
    cron_jobs = filter(None, CronJobs(awx, given).all().values())
    for workload in (
        jobs.migration(),
        jobs.initialisation(create_admin=True),
        jobs.copy(given.old_database),
        *cron_jobs,
    ):
        spec = pod(workload)
        assert (spec["nodeSelector"], spec["tolerations"]) == ({"zone": "a"}, [{"key": "t"}])
        assert (spec["imagePullSecrets"], spec["priorityClassName"]) == ([{"name": "1234"}], "high")


def test_all_that_connects_to_an_outside_database_has_the_same_files():
    awx = instance(
        extra_volumes="[{name: cert, secret: {}}, {name: big, persistentVolumeClaim: {claimName: b}}]",
        task_extra_volume_mounts="- {name: cert, mountPath: /cert}\n- {name: big, mountPath: /big}",
        task_extra_env="- {name: PGSSLCERT, value: /cert/tls.crt}",
    )
    given = inputs(
        database=MANAGED | {"type": "unmanaged"}, ca_bundle={"bundle-ca.crt": "c"}, old_database=MANAGED
    )
    clients = [
        container(Jobs(awx, given).migration(), "migration-job"),
        container(Jobs(awx, given).copy(given.old_database), "copy"),
        container(Deployments(awx, given).task(), "init-database"),
    ]
    for client in clients:
        paths = {item["mountPath"] for item in client["volumeMounts"]}
        assert {"/cert", "/etc/pki/ca-trust/extracted"} <= paths and "/big" not in paths
        assert {"name": "PGSSLCERT", "value": "/cert/tls.crt"} in client["env"]


@pytest.mark.parametrize(
    ("path", "prefix", "rule"),
    [("/awx", "/awx", "/awx"), ("/awx/", "/awx", "/awx"), ("/*", "", "/*"), ("/awx/*", "/awx", "/awx/*")],
)
def test_all_parts_agree_on_the_url_prefix(path, prefix, rule):
    awx = instance(ingress_path=path, ingress_path_type="ImplementationSpecific", web_readiness_period=5)
    web, files = container(Deployments(awx, inputs()).web(), "demo-web"), configuration.config_files(awx)
    assert network.ingress(awx)["spec"]["rules"][0]["http"]["paths"][0]["path"] == rule
    assert f"STATIC_URL = '{prefix}/static/'" in files["settings"]
    assert (
        f"location {prefix}/static " in files["nginx_conf"]
        and f"^({prefix}/websocket/|" in files["nginx_conf"]
    )
    assert {"name": "UWSGI_MOUNT_PATH", "value": prefix or "/"} in web["env"]
    assert web["readinessProbe"]["httpGet"]["path"] == f"{prefix}/api/v2/ping/"


def test_contour_gets_its_websocket_route():
    ingress = network.ingress(instance(ingress_controller="Contour"))
    assert [item["path"] for item in ingress["spec"]["rules"][0]["http"]["paths"]] == ["/", "/websocket"]
    assert ingress["metadata"]["annotations"] == {
        "projectcontour.io/websocket-routes": "/websocket",
        "kubernetes.io/ingress.class": "contour",
    }


def test_a_cluster_ip_service_has_its_port_whatever_the_balancers_protocol():
    assert [
        port["port"] for port in network.service(instance(loadbalancer_protocol="https"))["spec"]["ports"]
    ] == [80]


def test_passthrough_without_a_route_leaves_nginx_on_http_unless_a_certificate_is_mounted():
    passthrough = {"route_tls_termination_mechanism": "Passthrough"}
    own = {"web_extra_volume_mounts": "- {name: c, mountPath: /etc/nginx/pki}"}
    assert "ssl" not in configuration.config_files(instance(**passthrough))["nginx_conf"]
    assert "8053 ssl" in configuration.config_files(instance(**passthrough, **own))["nginx_conf"]


def test_a_security_context_keeps_the_listen_queues_sysctl():
    web = templates(
        {
            "uwsgi_listen_queue_size": 512,
            "security_context_settings": {"runAsUser": 5, "sysctls": [{"name": "a", "value": "1"}]},
        }
    )["web"]
    assert web["spec"]["securityContext"] == {
        "runAsUser": 5,
        "sysctls": [{"name": "net.core.somaxconn", "value": "512"}, {"name": "a", "value": "1"}],
    }


@pytest.mark.parametrize(("cpu", "workers"), [("1.5", []), ("6500m", ["6"]), (8, ["8"])])
def test_event_workers_follow_any_cpu_limit(cpu, workers):
    text = settings_file(instance(task_resource_requirements={"limits": {"cpu": cpu}}).spec)
    assert (
        f"SYSTEM_TASK_ABS_CPU = '{cpu}'" in text and re.findall(r"JOB_EVENT_WORKERS = (\d+)", text) == workers
    )


def test_the_operators_proxy_reaches_awxs_containers():
    awx = instance("demo", {"HTTPS_PROXY": "http://proxy:3128", "no_proxy": "a.example, b.example"})
    data = configuration.config_maps(awx)["demo-proxy-env"]["data"]
    assert data["https_proxy"] == data["HTTPS_PROXY"] == "http://proxy:3128"
    assert {"a.example", "b.example", ".svc", "127.0.0.1", "demo"} <= set(data["NO_PROXY"].split(","))
    containers = pod(Deployments(awx, inputs()).task())["containers"]
    assert [item["name"] for item in containers if "envFrom" in item] == [
        "demo-task",
        "demo-ee",
        "demo-rsyslog",
    ]


def test_a_receptor_authority_under_its_old_keys_is_mounted_as_it_is():
    volumes = templates({}, receptor_ca={"receptor-ca.crt": "c", "receptor-ca.key": "k"})["task"]["spec"][
        "volumes"
    ]
    (authority,) = (item["secret"] for item in volumes if item["name"] == "demo-receptor-ca")
    assert {item["key"]: item["path"] for item in authority["items"]} == {
        "receptor-ca.crt": "tls.crt",
        "receptor-ca.key": "tls.key",
    }


@given(st.from_regex(r"[a-z]([-a-z0-9]{0,80}[a-z0-9])?", fullmatch=True))
def test_names_that_fit_stay_and_others_become_valid_and_distinct(stem):
    name = shortened(stem, "-application-credentials")
    assert re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", name)
    assert name != shortened(stem + "x", "-application-credentials")
    assert len(stem) > 39 or name == f"{stem}-application-credentials"


@given(st.text())
def test_any_tag_gives_a_valid_label(tag):
    assert re.fullmatch(r"([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?", label_value(tag))
