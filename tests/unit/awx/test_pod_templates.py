"""What a pod template may say, and how it is merged."""

import copy
import runpy

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.core.findings import Stalled
from awx_operator.core.objects import pod_spec
from awx_operator.diagnosis.evidence import container_statuses
from awx_operator.diagnosis.workloads import is_at_work
from awx_operator.manifests import postgres
from awx_operator.manifests.claims import database_claim_spec
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.execution import Execution
from awx_operator.manifests.guard import guard_job
from awx_operator.manifests.jobs import INPUTS_ANNOTATION, Jobs
from awx_operator.manifests.metrics import CronJobs
from awx_operator.manifests.operation_pods import OperationPods, Place
from awx_operator.manifests.pod_templates import merged
from awx_operator.manifests.project_pods import ProjectPods
from awx_operator.spec.backup import BackupSpec
from awx_operator.spec.kubernetes_shape import fields_of
from support.awx_offline import container, inputs, instance, parse
from support.paths import ROOT

SIDECAR = {"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}


def of_containers(*entries, key="containers"):
    return {"spec": {key: list(entries)}}


@pytest.mark.parametrize(
    ("field", "template", "said"),
    [
        (
            "web",
            {"spec": {"dnsConfg": {}}},
            "spec.dnsConfg: is not a field that Kubernetes has here; did you mean dnsConfig?",
        ),
        ("web", {"dnsPolicy": "None"}, "dnsPolicy: is not a field"),
        (
            "task",
            of_containers({"name": "ee", "env": [{"name": "A", "value": 1}]}),
            "env[0].value: must be text",
        ),
        ("task", {"spec": {"tolerations": {"key": "a"}}}, "tolerations: must be a list"),
        ("task", {"spec": {"volumes": [None]}}, "volumes[0]: must be a mapping"),
        ("task", {"spec": {"volumes": [{"emptyDir": {}}]}}, "volumes[0]: needs `name`"),
        ("task", {"spec": {"volumes": None}}, "spec.volumes: is empty"),
        ("web", {"metadata": {"labels": {"app.kubernetes.io/name": "x"}}}, "selectors find the pod"),
        ("web", {"metadata": {"labels": {"app.kubernetes.io/component": None}}}, "selectors find the pod"),
        ("web", {"metadata": {"labels": {"$patch": "replace"}}}, "selectors find the pod"),
        ("postgres", {"metadata": {"labels": {"app.kubernetes.io/instance": "x"}}}, "selectors find the pod"),
        ("web", {"metadata": {"name": "x"}}, "only labels and annotations"),
        ("web", {"spec": {"$patch": "replace"}}, "would remove what the pod needs"),
        ("web", of_containers({"name": "rsyslg"}), "a new one needs an image; did you mean rsyslog?"),
        ("web", of_containers({"name": "web", "image": "awx:25"}), "containers[0].image: is the operator's"),
        ("web", of_containers({"name": "redis", "$patch": "delete"}), "cannot be removed"),
        ("web", of_containers({"$patch": "replace"}), "cannot be removed"),
        ("maintenance", of_containers(SIDECAR), "would keep a Job from ending"),
        ("maintenance", {"spec": {"restartPolicy": "Always"}}, "cannot be set in this pod"),
        ("execution", of_containers({"name": "runner"}), "(worker, `*`)"),
    ],
)
def test_a_mistake_is_named_with_its_place(field, template, said):
    with pytest.raises(Stalled) as refusal:
        parse(**{f"{field}_pod_template": template})
    assert str(refusal.value).startswith(f"{field}_pod_template.") and said in str(refusal.value)


def test_the_types_are_those_of_the_client_itself():
    from kubernetes.client import models

    waiting, seen = ["V1PodTemplateSpec"], set()
    while waiting:
        seen.add(name := waiting.pop())
        assert set(fields_of(name)) == set(getattr(models, name).attribute_map.values())
        inner = {kind.removeprefix("List[").removesuffix("]") for kind in fields_of(name).values()}
        waiting += {kind for kind in inner if kind.startswith("V1")} - seen
    assert len(seen) > 80


def test_containers_are_found_by_short_name_and_the_pods_own_stay_first():
    template = {
        "spec": {
            "containers": [
                {"name": "shipper", "image": "shipper:1"},
                {
                    "name": "original-task",
                    "env": [{"name": "MY_POD_IP", "value": "x"}],
                    "resources": {"limits": {"cpu": 2}},
                },
                {
                    "name": "*",
                    "envFrom": [{"secretRef": {"name": "mine"}}],
                    "resources": {"limits": {"cpu": 1}},
                },
            ],
            "initContainers": [SIDECAR, {"name": "init-projects", "workingDir": "/absent"}],
            "volumes": [{"name": "demo-redis-data", "hostPath": {"path": "/fast"}}],
        }
    }
    awx = instance(task_pod_template=template, https_proxy="http://proxy:3128")
    task = Deployments(awx, inputs()).task()
    pod, own = pod_spec(task), container(task, "demo-task")
    assert [item["name"] for item in pod["containers"]] == [
        "redis",
        "demo-task",
        "demo-ee",
        "demo-rsyslog",
        "shipper",
    ]
    assert [item["name"] for item in pod["initContainers"]] == ["proxy", "init-database", "init-receptor"]
    assert {"name": "MY_POD_IP", "value": "x"} in own["env"]
    assert own["envFrom"] == [{"configMapRef": {"name": "demo-proxy-env"}}, {"secretRef": {"name": "mine"}}]
    assert own["resources"] == {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"cpu": 2}}
    assert container(task, "redis")["resources"]["limits"] == {"cpu": 1}
    assert container(task, "shipper") == {"name": "shipper", "image": "shipper:1"}
    assert {"name": "demo-redis-data", "hostPath": {"path": "/fast"}} in pod["volumes"]


def test_no_template_gets_a_new_image_or_an_empty_folder_past_the_operator():
    with pytest.raises(Stalled, match="web_pod_template: the image of container demo-web"):
        Deployments(
            instance(web_pod_template=of_containers({"name": "demo-web", "image": "a:2"})), inputs()
        ).web()
    for mount in [
        {"mountPath": postgres.DATA_PATH, "$patch": "delete"},
        {"mountPath": postgres.DATA_PATH, "subPath": "other"},
        {"mountPath": f"{postgres.DATA_PATH}/userdata", "name": "scratch"},
    ]:
        awx = instance(postgres_pod_template=of_containers({"name": "postgres", "volumeMounts": [mount]}))
        with pytest.raises(Stalled, match=r"postgres_pod_template: .* its data"):
            postgres.stateful_set(awx, inputs(), database_claim_spec(awx), None)


def test_a_job_that_failed_is_made_anew_when_the_maintenance_template_changes():
    def jobs(**spec):
        awx = instance(metrics_utility_enabled=True, **spec)
        model = pod_spec(Deployments(awx, inputs()).task())
        cron_job = CronJobs(awx, inputs()).all()["demo-metrics-utility-report"]
        return (
            Jobs(awx, inputs()).migration(),
            guard_job(awx, model, {}, 0, 0),
            cron_job["spec"]["jobTemplate"],
        )

    shaped = jobs(maintenance_pod_template={"metadata": {"labels": {"team": "a"}}})
    for before, after in zip(jobs()[:2], shaped, strict=False):
        assert (
            before["metadata"]["annotations"][INPUTS_ANNOTATION]
            != after["metadata"]["annotations"][INPUTS_ANNOTATION]
        )
    assert [job["spec"]["template"]["metadata"]["labels"]["team"] for job in shaped] == ["a"] * 3


def test_a_sidecar_is_taken_neither_for_a_jobs_work_nor_for_the_cause_of_its_failure():
    awx = instance(maintenance_pod_template=of_containers(SIDECAR, key="initContainers"))
    status = {
        "phase": "Pending",
        "initContainerStatuses": [{"name": "proxy", "state": {"running": {}}}],
        "containerStatuses": [{"name": "migration-job", "state": {"waiting": {"reason": "ErrImagePull"}}}],
    }
    pod = Jobs(awx, inputs()).migration()["spec"]["template"] | {"status": status}
    assert not is_at_work(pod) and container_statuses(pod)[0]["name"] == "migration-job"


def test_the_pods_that_carry_projects_get_the_template_once():
    template = of_containers(SIDECAR, key="initContainers") | {"metadata": {"labels": {"team": "a"}}}
    awx = instance(maintenance_pod_template=template, projects_persistence=True)
    pods = ProjectPods(
        OperationPods(
            awx, inputs(), "saved", "uid", parse("saved", BackupSpec, deployment_name="demo")[0], {}
        )
    )
    for pod in pods.packing("image", ""), pods.offering(Place(claim="vault")):
        assert pod["metadata"]["labels"]["team"] == "a"
        assert [item["name"] for item in pod["spec"]["initContainers"]] == ["proxy", "prepare"]


NAMES = st.sampled_from("abc")
VARIABLES = st.dictionaries(NAMES, st.text()).map(
    lambda values: [{"name": k, "value": v} for k, v in values.items()]
)
PODS = st.fixed_dictionaries(
    {}, optional={"env": VARIABLES, "args": st.lists(st.text()), "labels": st.dictionaries(NAMES, st.text())}
)


@given(PODS, PODS)
def test_merging_keeps_what_is_not_named_changes_no_input_and_can_be_repeated(pod, patch):
    before = copy.deepcopy((pod, patch))
    result = merged(pod, patch)
    assert (pod, patch) == before and merged(result, patch) == result

    def values(item):
        return {entry["name"]: entry["value"] for entry in item.get("env", [])}

    assert list(values(result).items()) == list((values(pod) | values(patch)).items())
    assert result.get("labels", {}) == pod.get("labels", {}) | patch.get("labels", {})
    assert result.get("args") == patch.get("args", pod.get("args"))


next_text = runpy.run_path(str(ROOT / "operator/awx_operator/manifests/scripts/configure.py"))["next_text"]
ADMINS = "# mine\nspec:\n\n  nodeSelector: {a: b}"


@given(st.text(), st.text())
def test_any_text_reaches_awx_intact_and_an_administrators_comes_back(note, other):
    def text_for(value):
        builder = Execution(
            instance(execution_pod_template={"metadata": {"annotations": {"a": value}}}), inputs()
        )
        env = container(builder.configuring(builder.job_pod_template()), "configure")["env"]
        return next(item["value"] for item in env if item["name"] == "POD_SPEC").replace("$$", "$")

    note, other = (text.replace("{", "").replace("$", "") + "$(A)" for text in (note, other))
    stored = next_text(next_text(ADMINS, text_for(other), True), text_for(note), True)
    pod = yaml.safe_load(stored)
    assert pod["metadata"]["annotations"]["a"] == note and "nodeSelector" not in pod["spec"]
    assert next_text(stored, text_for(note), True) == stored
    assert next_text(stored, "", False) == next_text(stored, text_for(note), False) == ADMINS


def test_without_the_field_only_the_operators_own_unedited_text_is_replaced():
    ours = next_text("", "a: 1\n", False)
    assert yaml.safe_load(next_text(f"{ours}\n", "a: 2\n", False)) == {"a": 2}
    assert next_text(ours, "", False) == ""
    for theirs in (ADMINS, ours.replace("a: 1", "a: 3")):
        assert next_text(theirs, "a: 2\n", False) == next_text(theirs, "", False) == theirs
