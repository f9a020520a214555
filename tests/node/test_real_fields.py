"""Real AWX under Pod Security `restricted`, with a job pod's template, and scraped by a real Prometheus."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import yaml

from awx_operator.demo.trial import reconcile_request
from node.real_awx import RealAwx, needs_real_awx, serve_playbook
from support.awx import Awx, documented_example
from support.deployment import NAMESPACE
from support.paths import ROOT
from support.waiting import eventually

REAL_CRDS = os.environ.get("FOREIGN_CRDS", "")
pytestmark = [
    pytest.mark.node,
    needs_real_awx,
    pytest.mark.skipif(
        not (shutil.which("prometheus") and REAL_CRDS), reason="needs prometheus and FOREIGN_CRDS"
    ),
    pytest.mark.timeout(3600),
]

ADDRESS = "127.0.0.1:19090"
ADMINS = "spec:\n  nodeSelector: {kubernetes.io/os: linux}"
# A sound installation has no series for these.
OF_TROUBLE = {"Resources that are not ready", "Overdue backups", "Interrupted tasks", "Interrupted runs"}


def scrape_of(resource, name, pod, port):
    """What the Prometheus Operator, which does not run here, makes of a ServiceMonitor."""
    (endpoint,) = resource.get("ServiceMonitor", name)["spec"]["endpoints"]
    credentials = endpoint["authorization"]["credentials"]
    return {
        "job_name": name,
        "scheme": endpoint["scheme"],
        "metrics_path": endpoint["path"],
        "params": endpoint.get("params", {}),
        "honor_labels": endpoint.get("honorLabels", False),
        "authorization": {"credentials": resource.secret(credentials["name"])[credentials["key"]]},
        "tls_config": {"insecure_skip_verify": "tlsConfig" in endpoint},
        "static_configs": [
            {"targets": [f"{pod['status']['podIP']}:{port}"], "labels": {"namespace": NAMESPACE}}
        ],
        "relabel_configs": [
            {"target_label": rule["targetLabel"], "replacement": rule["replacement"]}
            for rule in endpoint["relabelings"]
        ],
    }


@contextmanager
def running_prometheus(node, folder, scrapes):
    rules = yaml.safe_load((ROOT / "config/prometheus/alerts.yaml").read_text())["spec"]
    settings = {"global": {"scrape_interval": "5s"}, "rule_files": ["rules.yaml"], "scrape_configs": scrapes}
    for name, content in ("rules.yaml", rules), ("prometheus.yaml", settings):
        (folder / name).write_text(yaml.safe_dump(content))
    options = [f"--config.file={folder}/prometheus.yaml", f"--storage.tsdb.path={folder}/data"]
    command = node.lab.in_network(shutil.which("prometheus"), *options, f"--web.listen-address={ADDRESS}")
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            yield lambda query: node.http(
                f"http://{ADDRESS}/api/v1/query?{urlencode({'query': query})}"
            ).json()["data"]["result"]
        finally:
            os.killpg(process.pid, 15)


def install(node, **spec):
    """From AWX_OLDER_DUMP, if there is one, which saves the minutes of the first migration."""
    awx, dump = RealAwx(node), os.environ.get("AWX_OLDER_DUMP")
    if dump:
        awx.apply(maintenance_pod_template={"spec": {"schedulingGates": [{"name": "example.org/wait"}]}})
        eventually(lambda: node.pods("awx.ansible.com/job"), timeout=180, interval=1)
        load = 'pg_restore --no-owner -U "$POSTGRESQL_USER" -d "$POSTGRESQL_DATABASE"'
        command = ["kubectl", "-n", awx.namespace, "exec", "-i", awx.database_pod, "--", "sh", "-c", load]
        with open(dump, "rb") as given:  # noqa: PTH123
            subprocess.run(node.lab.in_network(*command), stdin=given, check=True)
    return awx.apply(**spec).wait_until_ready().wait_for_capacity()


def test_a_job_pod_has_its_template_and_prometheus_fills_the_dashboard(node, operator, tmp_path):
    node.kubectl("apply", "--server-side", "-f", REAL_CRDS)
    operator.install()
    node.kubectl("apply", "-k", ROOT / "config/prometheus", namespace=None)
    node.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
    repository, resource = serve_playbook(node), Awx(node.client, NAMESPACE, "awx-demo")
    resource.put_secret(
        "ca", {"bundle-ca.crt": resource.get("ConfigMap", "kube-root-ca.crt")["data"]["ca.crt"]}
    )
    # No proxy answers there, so the job shows that nothing of AWX's own goes through it.
    usual = {"metrics": True, "bundle_cacert_secret": "ca", "https_proxy": "http://127.0.0.1:9"}
    awx = install(node, **usual)
    awx.add_template(repository, "token")
    group = f"instance_groups/{awx.id_of('instance_groups', name='default')}/"
    assert "bundle-ca.crt" in awx.read(group)["pod_spec_override"]

    awx.request("PATCH", group, {"pod_spec_override": ADMINS})
    before, template = (
        resource.templates(),
        documented_example("Change the pods that run playbooks", "pod-templates"),
    )
    awx.apply(**usual, **template).wait_until_ready()
    job = awx.launch()
    pod = eventually(lambda: node.pods("ansible-awx-job-id"), timeout=120, interval=0.3)[0]["spec"]
    assert {"key": "dedicated", "value": "jobs", "effect": "NoSchedule"} in pod["tolerations"]
    assert pod["containers"][0]["resources"]["limits"] == {"memory": "2Gi"} and "nodeSelector" not in pod
    awx.wait_for_success(job)
    awx.backup("saved").wait_until_ready()

    (web,) = node.pods("app.kubernetes.io/name=awx-demo-web")
    scrapes = [
        scrape_of(resource, "awx-demo", web, 8052),
        scrape_of(resource, "awx-operator-controller-manager-metrics-monitor", operator.leader(), 8443),
    ]
    with running_prometheus(node, tmp_path, scrapes) as ask:
        eventually(lambda: len(ask("sum_over_time(up[1m]) > 3")) == 2, timeout=120, interval=2)
        # Only a task that runs while Prometheus watches has a rate.
        resource.patch("AWX", "awx-demo", reconcile_request())
        eventually(lambda: ask("rate(ansible_operator_task_duration_seconds_count[1m]) > 0"), interval=2)
        empty = set()
        for panel in json.loads((ROOT / "config/grafana/awx-operator.json").read_text())["panels"]:
            for target in panel["targets"]:
                query = target["expr"].replace("$job", "awx-operator").replace("$namespace", ".*")
                if not ask(query.replace("$__rate_interval", "1m").replace("offset 1h", "offset 6s")):
                    empty.add(panel["title"])
        print("Panels with a query that has no series:", sorted(empty))
        assert empty <= OF_TROUBLE
        assert ask('awx_instance_capacity{job="awx", awx="awx-demo", node_type="control"} > 0')
        assert ask('awx_instance_info{enabled="True"}')

    bearer = f"Authorization: Bearer {resource.secret('awx-demo-metrics-token')['token']}"

    def status_of(*options):
        curl = ["curl", "-s", "-o", "/dev/null", "-w", "%{http_code}", "-H", "@-", *options]
        return subprocess.run(node.lab.in_network(*curl), input=bearer, capture_output=True, text=True).stdout

    assert status_of("--json", "{}", awx.url("/api/v2/tokens/")) == "403"
    assert status_of(awx.url("/api/v2/metrics/")) == "200"
    awx.apply(**usual | {"metrics": False}).wait_until_ready()
    assert status_of(awx.url("/api/v2/metrics/")) == "401"
    assert awx.read(group)["pod_spec_override"] == ADMINS and resource.rolled_since(before) == set()
