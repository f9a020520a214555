"""`diff`, with no operator running."""

import pytest

from awx_operator.cli.live.api import USER_AGENT
from awx_operator.cli.preview.take_over import after_take_over
from awx_operator.core.objects import manifest
from support.awx_cases import replay


def actions(done):
    return {f"{item['kind']}/{item['name']}": item["action"] for item in done.json["changes"]}


def test_a_new_instance_is_all_creations_and_nothing_is_written(admin, write, sandbox, awx):
    mark = sandbox.audit_mark()
    done = admin("diff", "-f", write(), "-o", "json")
    assert done.code == 1 and set(actions(done).values()) == {"create"}
    assert {"AWX/demo", "Deployment/demo-task", "Job/demo-initialise"} < set(actions(done))
    requests = sandbox.audit_events(mark, user_agent=USER_AGENT)
    assert requests and [request for request in requests if request.is_write] == []
    assert awx.names("AWX") == awx.names("Secret") == []


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        (
            {"secret_key_secret": "absent"},
            "stalled: SecretMissing: AWX demo: The Secret that secret_key_secret",
        ),
        (
            {"service_labels": "a: not a label"},
            "stalled: Rejected: AWX demo: cannot apply Service demo-service",
        ),
    ],
)
def test_it_says_where_the_operator_would_stall(admin, write, spec, said):
    done = admin("diff", "-f", write(**spec), "--summary")
    assert done.code == 2 and said in done.out


def test_a_field_that_kubernetes_lacks_is_a_warning(admin, write):
    done = admin("diff", "-f", write(extra_volumes="- {name: a, emptyDir: {}, colour: red}"), "--summary")
    assert done.code == 1 and "colour, so it is left out" in done.out


def test_the_file_and_the_flag_must_agree_on_the_namespace(admin):
    text = b"{apiVersion: awx.ansible.com/v1beta1, kind: AWX, metadata: {name: a, namespace: elsewhere}}"
    done = admin("diff", "-f", "-", stdin=text)
    assert done.code == 2 and "in namespace elsewhere, but -n says" in done.err


@pytest.mark.slow
def test_under_upstreams_crds(admin, write, cluster, awx, upstream_crds):
    replay(cluster, awx.namespace, "02-minimal")
    done = admin("diff", "-f", write(name="awx", public_base_url="https://example.org"))
    assert "The pods of awx-web, awx-task would restart" in done.out
    assert "the cluster's CRD drops public_base_url" in done.out
    # Upstream's annotation on each Secret holds its values.
    assert (
        "awx-app-credentials" in done.out and "last-applied" not in done.out and "recorded-" not in done.out
    )


def test_a_take_over_keeps_what_others_own_and_drops_upstreams():
    containers = [{"name": "web", "image": "old", "tty": True}, {"name": "agent", "image": "injected"}]
    live = manifest(
        "Deployment", "a", {"mine": "1", "theirs": "2"}, spec={"replicas": 5, "containers": containers}
    )
    live["metadata"]["resourceVersion"] = "7"
    theirs = {
        "f:metadata": {"f:labels": {"f:theirs": {}}},
        "f:spec": {"f:containers": {'k:{"name":"agent"}': {".": {}, "f:image": {}}}},
    }
    wanted = manifest("Deployment", "a", spec={"containers": [{"name": "web", "image": "new"}]})
    merged = after_take_over(wanted, live, [{"manager": "agent", "fieldsV1": theirs}], ["spec.replicas"])
    assert merged["metadata"]["labels"] == {"theirs": "2"}
    assert merged["spec"] == {"replicas": 5, "containers": [{"name": "web", "image": "new"}, containers[1]]}


def test_a_field_that_was_patched_in_stays_as_under_kubectl_apply(admin, write, awx):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": '{"spec": {"web_replicas": 2}}'}
    awx.create(web_replicas=2, task_replicas=3).patch("AWX", "demo", {"metadata": {"annotations": applied}})
    (own,) = (
        item for item in admin("diff", "-f", write(), "-o", "json").json["changes"] if item["kind"] == "AWX"
    )
    assert "-  web_replicas: 2" in own["diff"] and "-  task_replicas" not in own["diff"]
