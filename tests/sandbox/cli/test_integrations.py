"""The Argo CD health check and the Grafana dashboard."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client import REGISTRY

import ansible_operator.telemetry.metrics  # noqa: F401 - registers them
from awx_operator.spec.crd import GROUP, KINDS
from kube_sandbox.tools import tool
from support.paths import ROOT

HEALTH = (ROOT / "config/argocd/health.lua").read_text()
DASHBOARD = json.loads((ROOT / "config/grafana/awx-operator.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
_SUFFIXES = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}


def kustomized(folder):
    return yaml.safe_load(
        subprocess.run([tool("kubectl"), "kustomize", folder], capture_output=True, check=True).stdout
    )


def metrics_in(query):
    """Every word that is not a label, a function, an operator or a number."""
    bare = re.sub(r"\{[^}]*\}|\[[^]]*\]|\bby \([^)]*\)|, \w+\)$", " ", query)
    return set(re.findall(r"\b[a-z]\w*\b(?!\s*\()", bare)) - {"or", "and", "unless"}


def test_the_dashboard_names_only_metrics_that_the_operator_has():
    served = {
        family.name + suffix for family in REGISTRY.collect() for suffix in _SUFFIXES.get(family.type, [""])
    }
    watches = yaml.safe_load((ROOT / "watches.yaml").read_text())
    served |= {gauge["name"] for watch in watches for gauge in watch.get("gauges", [])}
    variables = [item["query"] for item in DASHBOARD["templating"]["list"] if item["type"] == "query"]
    # tests/node/test_real_fields.py tries AWX's own.
    for query in [query for query in QUERIES + variables if 'job="awx"' not in query]:
        assert set() < metrics_in(query) <= served, query


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool on PATH; .ci/deploy fetches it")
def test_prometheus_can_parse_the_dashboards_queries(tmp_path):
    rules = [
        {"record": f"q{n}", "expr": query.replace("$__rate_interval", "5m")}
        for n, query in enumerate(QUERIES)
    ]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "a", "rules": rules}]}))
    done = subprocess.run(
        ["promtool", "check", "rules", tmp_path / "rules.yaml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_dashboard_is_shipped_for_grafanas_sidecar():
    config_map = kustomized(ROOT / "config/grafana")
    assert config_map["metadata"]["labels"] == {"grafana_dashboard": "1"}
    assert json.loads(config_map["data"]["awx-operator.json"]) == DASHBOARD


def test_the_component_gives_argo_cd_the_check_for_every_kind(tmp_path):
    theirs = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "argocd-cm"},
        "data": {"url": "kept"},
    }
    (tmp_path / "install.yaml").write_text(json.dumps(theirs))
    component = os.path.relpath(ROOT / "config/argocd", tmp_path)
    (tmp_path / "kustomization.yaml").write_text(
        json.dumps({"resources": ["install.yaml"], "components": [component]})
    )
    built = kustomized(tmp_path)
    checks = {f"resource.customizations.health.{GROUP}_{kind.name}": HEALTH for kind in KINDS}
    assert (
        built["metadata"]["name"] == "argocd-cm"
        and (checks | theirs["data"]).items() <= built["data"].items()
    )


def in_lua(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {in_lua(item)}" for key, item in value.items()) + "}"
    return "{" + ", ".join(map(in_lua, value)) + "}" if isinstance(value, list) else json.dumps(value)


def status(*holding, reason="Why", generation=2, **more):
    kinds = ("Running", "Successful", "Failure", "Ready", "Reconciling", "Stalled")
    conditions = [{"type": kind, "status": str(kind in holding), "reason": reason, **more} for kind in kinds]
    return {"status": {"observedGeneration": generation, "conditions": conditions}}


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        ({}, "Progressing Waiting for the operator"),
        (status("Ready", "Successful"), "Healthy Why"),
        (status("Ready", generation=1), "Progressing The operator has not acted on the latest change yet"),
        (status("Stalled", "Failure", message="words"), "Degraded Why: words"),
        (status("Reconciling", "Failure"), "Progressing Why"),
        (status("Reconciling", reason="Idle"), "Suspended Idle"),
        (status("Reconciling", reason="Paused"), "Suspended Paused"),
        (status("Ready") | {"spec": {"suspend": True}}, "Suspended Why"),
        (status("Running", "Successful"), "Healthy Why"),
        (status("Failure"), "Degraded Why"),
    ],
)
def test_argo_cd_sees_the_health(resource, expected):
    # As in Argo CD, the script has no libraries.
    scope = f"{{ipairs = ipairs, obj = {in_lua({'metadata': {'generation': 2}} | resource)}}}"
    script = f"local health = load([==[{HEALTH}]==], 'health', 't', {scope})()"
    script += " io.write(health.status, ' ', health.message)"
    assert subprocess.run([tool("lua"), "-"], input=script, capture_output=True, text=True).stdout == expected
