"""Decisions in situations that are rare or slow to stage. The plans are pure, so these need no cluster."""

import base64
from contextlib import nullcontext

import pytest

from awx_operator.core.findings import Stalled
from awx_operator.core.objects import manifest
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.older_postgres import OlderPostgres
from support.awx_offline import MANAGED, inputs, instance
from support.awx_scene import CLAIM, READY, Scene

TWENTY = {"postgres_storage_requirements": {"requests": {"storage": "20Gi"}}}


def modes(changes):
    return [f"{change['mode']} {change['object']['kind']}" for change in changes]


@pytest.mark.parametrize(
    ("installed", "source", "deleted"),
    [
        (False, {}, True),
        (True, {}, False),
        *((False, {key: {}}, False) for key in ("dataSource", "dataSourceRef", "selector")),
    ],
)
def test_a_pending_claim_is_replaced_only_if_no_data_can_be_on_its_way(installed, source, deleted):
    scene = Scene(**TWENTY)
    scene.claim |= {"status": {"phase": "Pending"}, "spec": scene.claim["spec"] | source}
    scene.resource["status"] = {"image": "awx"} if installed else {}
    assert ("delete PersistentVolumeClaim" in modes(scene.step("database"))) is deleted


def test_a_take_over_grows_no_claim_until_its_size_is_changed():
    scene = Scene(**TWENTY)
    scene.keep("record")
    assert scene.step("growth") == [] and "as before the take-over" in scene.warnings()
    scene.resource["spec"] = {"postgres_storage_requirements": {"requests": {"storage": "21Gi"}}}
    assert modes(scene.step("growth")) == ["patch PersistentVolumeClaim"]
    scene.resource["spec"], scene.claim["spec"]["resources"] = {}, {"requests": {"storage": "2Gi"}}
    assert scene.step("growth") == []


def test_a_lost_fallback_key_is_not_replaced_by_the_named_one():
    scene = Scene(secret_key_secret="named")
    scene.secret("named", secret_key="second")
    scene.keep("record")
    del scene.objects["Secret", "demo-secret-key"]
    with pytest.raises(Stalled, match="Secret demo-secret-key held"):
        scene.step("input_findings")


def test_another_key_holds_the_pods_back_unless_it_is_the_same_or_accepted():
    scene = Scene()
    scene.keep("record")
    scene.resource["spec"] = {"secret_key_secret": "named"}
    scene.secret("named", secret_key="first\n")
    assert scene.step("workloads") and scene.step("migration_findings") == []

    scene.secret("named", secret_key="second")
    scene.keep("record")
    (check,) = scene.keep("migration")
    # A Job that has ended without a word, as when its pod is gone, proves nothing.
    check["object"]["status"] = {"succeeded": 1}
    scene.keep("migration")
    stall = scene.step("migration_findings")[0]
    assert stall.reason == "WrongKey" and scene.step("workloads") == scene.step("initialisation")[1:] == []

    note, _, value = stall.message.split()[-1].partition("=")
    scene.resource["metadata"]["annotations"] = {note: value}
    assert scene.step("workloads")
    scene.secret("named", secret_key="third")
    assert scene.step("workloads") == []


@pytest.mark.parametrize("field", ["admin_password", "secret_key", "ldap_password", "broadcast_websocket"])
def test_a_password_that_passes_for_a_secrets_name_is_not_repeated(field):
    scene = Scene(**{f"{field}_secret": "hunter2"})
    try:
        said = scene.warnings()
    except Stalled as problem:
        said = str(problem)
    assert field in said and "hunter2" not in said


def test_an_idle_instance_does_not_wake_up_on_an_edited_key():
    scene = Scene(idle_deployment=True)
    scene.keep("record")
    scene.resource["spec"] = {}
    scene.secret("demo-secret-key", secret_key="edited")
    scaled = {c["object"]["kind"]: c["object"]["spec"] for c in scene.keep("record") if "spec" in c["object"]}
    assert scaled == {"StatefulSet": {"replicas": 1}, "Deployment": {"replicas": 0}}


def test_a_rollout_that_ends_between_two_steps_is_on_record_before_ready():
    scene = Scene()
    scene.keep("record")
    scene.resource["spec"] = {"nginx_worker_processes": 3}
    scene.keep("record")
    scene.keep("initialisation")
    scene.objects["Job", "demo-initialise"]["status"] = {
        "conditions": [{"type": "Complete", "status": "True"}]
    }
    scene.keep("initialisation")
    scene.add(Deployments(instance(), inputs()).web() | READY)
    assert [finding.reason for finding in scene.step("health_findings")] == ["RollingOut"]
    scene.keep("initialisation")
    assert scene.step("health_findings") == [] and scene.state["settled"]


def first_install():
    scene = Scene()
    scene.resource["status"], earlier = {}, scene.objects
    scene.objects = {key: item for key, item in earlier.items() if "receptor" in key[1]}
    scene.keep("secrets")
    scene.objects = earlier | scene.objects
    return scene


def test_a_generated_key_asks_for_an_unused_database_and_is_reported_after_a_copy():
    scene = first_install()
    assert "'NEW_KEY_SECRET'" in str(scene.step("migration"))
    scene.keep("record")
    scene.state["copied"] = "old"
    assert (
        "'NEW_KEY_SECRET'" not in str(scene.step("migration")) and "cannot be decrypted" in scene.warnings()
    )
    scene.objects["Secret", "demo-secret-key"]["data"]["secret_key"] = "b2xk"
    assert scene.warnings() == ""


def asks_for_the_key(scene):
    scene.keep("record")
    return "'KEY_SECRET'" in str(scene.step("migration")) and scene.step("workloads") == []


@pytest.mark.parametrize("loss", ["nothing", "the state", "the volume"])
def test_a_restore_vouches_for_a_key_only_as_it_ends(loss):
    scene = Scene()
    scene.keep("record")
    scene.resource["metadata"]["annotations"] = {"awx.ansible.com/restored": "a-restore"}
    assert not asks_for_the_key(scene)
    scene.secret("demo-secret-key", secret_key="edited")
    if loss == "the state":
        del scene.objects["ConfigMap", "demo-operator-state"]
    if loss == "the volume":
        scene.claim["metadata"]["uid"] = "another"
    assert asks_for_the_key(scene)


def test_a_generated_key_is_tried_on_the_next_database():
    scene = first_install()
    assert not asks_for_the_key(scene)
    scene.resource["status"], scene.claim["metadata"]["uid"] = Scene().resource["status"], "another"
    assert asks_for_the_key(scene)


def test_the_claims_outlive_an_awx_whose_spec_is_refused():
    scene = Scene()
    scene.resource["spec"] = {"image": "awx:24.6.1", "image_version": "24.6.1"}
    for name in ("demo-projects-claim", "awx-metrics-utility"):
        claim = scene.add(manifest("PersistentVolumeClaim", name))
        claim["metadata"]["ownerReferences"] = [{"kind": "AWX", "name": "demo", "uid": "the-awx"}]
    assert [item["object"]["metadata"]["ownerReferences"] for item in scene.step("keeping")] == [None, None]


def test_an_awx_on_anothers_database_can_be_idled_or_told_apart():
    scene = Scene()
    scene.keep("record")
    record = scene.objects.pop(("ConfigMap", "demo-operator-state"))
    owners = [{"kind": "AWX", "name": "first"}]
    scene.add(record | {"metadata": record["metadata"] | {"name": "first-operator-state"}})["metadata"] |= {
        "namespace": "team",
        "ownerReferences": owners,
    }
    with pytest.raises(Stalled, match="database of AWX team/first"):
        scene.warnings()
    scene.resource["spec"] = {"idle_deployment": True}
    assert scene.warnings() == "" and {"replicas": 0} in [
        c["object"].get("spec") for c in scene.keep("record")
    ]
    assert "place" not in scene.state
    scene.resource["spec"] = {}
    scene.resource["metadata"]["annotations"] = {"awx.ansible.com/database-tenant": "second"}
    assert scene.warnings() == ""


def test_a_new_volume_does_not_bring_the_old_databases_stale_data_back():
    scene = Scene()
    scene.secret("demo-old-postgres-configuration", **MANAGED)
    scene.resource["status"]["migratedFromSecret"] = "demo-old-postgres-configuration"
    scene.keep("record")
    scene.claim["metadata"]["uid"] = "another"
    (check,) = scene.keep("migration")
    check["object"]["status"] = {"succeeded": 1}
    made = [change["object"] for change in scene.keep("migration") if change["mode"] == "create"]
    assert [job["metadata"]["name"] for job in made] == ["demo-migration-24.6.1"]


@pytest.mark.parametrize(("version", "migrates"), [("24.6.1", False), ("24.5.0", True), ("", True)])
def test_a_take_over_migrates_if_upstream_had_no_web_pod_to_do_it(version, migrates):
    scene = Scene()
    scene.resource["status"]["version"] = version
    scene.keep("record")
    assert modes(scene.keep("migration")) == ["create Job"] * migrates
    assert ("admin" in scene.state) is bool(version)


def test_under_a_moving_tag_only_new_code_is_migrated():
    scene = Scene(image="awx", image_version="corp-3")

    def start_pod(name, image_id, state):
        scene.pod(
            name,
            scene.task,
            initContainerStatuses=[{"name": "init-database", "imageID": image_id, "state": {state: {}}}],
        )
        return modes(scene.keep("migration"))

    scene.keep("record")
    assert start_pod("upstreams", "docker-pullable://awx@sha256:1", "terminated") == []
    scene.task["status"] = {}
    assert start_pod("rolled", "docker-pullable://awx@sha256:1", "running") == []
    assert scene.state["migrated"] == "awx:corp-3"
    assert start_pod("pulled-anew", "docker-pullable://awx@sha256:2", "running") == []
    assert scene.state["migrated"] == "awx@sha256:1" and '"checking"' in str(scene.step("change"))


@pytest.fixture
def migrating():
    scene = first_install()
    (change,) = scene.keep("migration")
    change["object"]["status"] = {"startTime": "2024-01-01T00:00:00Z"}
    return scene, change["object"]


def test_a_finished_job_vouches_for_one_migration_only(migrating):
    scene, job = migrating
    job["status"]["succeeded"] = 1
    (closing,) = scene.keep("migration")
    job["metadata"]["annotations"] |= closing["object"]["metadata"]["annotations"]
    scene.state["migrated"] = ""
    assert "create Job" in modes(scene.keep("migration"))


def test_no_job_starts_while_a_deleted_ones_pod_runs(migrating):
    scene, job = migrating
    scene.pod("orphan", job)
    del scene.objects["Job", job["metadata"]["name"]]
    assert scene.keep("migration") == []
    assert scene.step("migration_findings")[0].message == "Waiting for pod orphan to end"


@pytest.mark.parametrize(("code", "deadline", "reasons"), [(0, 1, []), (1, 90, ["JobFailed"])])
def test_a_sidecar_does_not_hold_a_job_up(migrating, code, deadline, reasons):
    scene, job = migrating
    ended = {"terminated": {"exitCode": code, "finishedAt": "2024-01-01T00:01:00Z", "message": "words"}}
    scene.pod(
        "meshed",
        job,
        containerStatuses=[
            {"name": "migration-job", "state": ended},
            {"name": "proxy", "state": {"running": {}}},
        ],
    )
    (stop,) = scene.keep("migration")
    assert stop["object"]["spec"]["activeDeadlineSeconds"] == deadline
    assert [finding.reason for finding in scene.step("migration_findings")] == reasons


def with_older_server(host, replicas=1, **spec):
    scene = Scene(**spec)
    scene.secret("demo-postgres-configuration", **MANAGED | {"host": host})
    older = OlderPostgres(instance(), "postgres-13").stateful_set()
    scene.add(older | READY)["spec"]["replicas"] = replicas
    return scene


@pytest.mark.parametrize(
    ("host", "replicas", "spec", "phase"),
    [
        ("demo-postgres-13", 0, {}, "copying"),
        ("demo-postgres-13.team.svc", 1, {}, "copying"),
        ("demo-postgres-15", 1, {}, "copying"),  # upstream's own upgrade, cut short
        ("demo-postgres-15", 0, {}, None),
        ("demo-postgres-13", 1, {"idle_deployment": True}, None),
    ],
)
def test_an_older_postgresql_is_upgraded_only_while_it_may_hold_the_data(host, replicas, spec, phase):
    scene = with_older_server(host, replicas, **spec)
    scene.keep("record")
    assert scene.objects["ConfigMap", "demo-operator-state"]["data"].get("upgrade") == phase
    assert ("no longer uses" in scene.warnings()) == (host == "demo-postgres-15" and not phase)


@pytest.mark.parametrize(
    ("repository", "tag", "older", "refusal"),
    [
        ("docker.io/library/postgres", "13", True, "is not PostgreSQL 15"),
        ("registry.example.org:15/rhel8/postgresql-12", "1-15", True, "is not PostgreSQL 15"),
        ("postgres@sha256", "15" * 32, True, "is not PostgreSQL 15"),  # the old server's own
        ("postgres", "17-alpine", False, "cannot open the data"),
        ("postgres", "15.4", True, ""),
        ("mirror/postgresql-15-c9s", "20240101", False, ""),
    ],
)
def test_an_image_that_cannot_hold_the_data_is_refused_before_anything_stops(repository, tag, older, refusal):
    spec = {"postgres_image": repository, "postgres_image_version": tag}
    scene = with_older_server("demo-postgres-13", **spec) if older else Scene(**spec)
    database = scene.objects["StatefulSet", "demo-postgres-13" if older else "demo-postgres-15"]
    if "@" in repository or not older:
        image = f"{repository}:{tag}" if older else instance().images.postgres
        database["spec"]["template"]["spec"]["containers"][0]["image"] = image
    with pytest.raises(Stalled, match=f"postgres_image: .*{refusal}") if refusal else nullcontext():
        assert scene.warnings() == ""


def test_another_applications_postgres_claim_is_no_older_database():
    scene = Scene()
    scene.add(manifest("PersistentVolumeClaim", "postgres-demo-postgres-0", {"app": "shop"}, spec={}))
    del scene.objects["StatefulSet", "demo-postgres-15"], scene.objects["PersistentVolumeClaim", CLAIM]
    scene.keep("record")
    assert "upgrade" not in scene.state


def volume_group(scene):
    (server,) = (
        change["object"] for change in scene.step("database") if change["object"]["kind"] == "StatefulSet"
    )
    return server["spec"]["template"]["spec"].get("securityContext", {}).get("fsGroup")


def test_a_volume_that_works_without_a_group_gets_none_unless_one_is_asked_for():
    scene = Scene()
    assert volume_group(scene) == 26
    for value, group in (("none", None), ("1001", 1001)):
        scene.resource["metadata"]["annotations"] = {"awx.ansible.com/fs-group": value}
        assert volume_group(scene) == group

    scene = Scene()
    del scene.objects["StatefulSet", "demo-postgres-15"]["spec"]["template"]["spec"]["securityContext"]
    assert volume_group(scene) is None
    (mark,) = (change["object"] for change in scene.step("database") if change["mode"] == "patch")
    scene.claim["metadata"] |= mark["metadata"]
    del scene.objects["StatefulSet", "demo-postgres-15"]
    assert volume_group(scene) is None


def test_helms_label_is_put_back_where_an_operator_has_overwritten_it():
    scene = Scene()
    scene.resource["metadata"] |= {
        "labels": instance().labels,
        "annotations": {"meta.helm.sh/release-name": "x"},
    }
    assert scene.step("record")[0]["object"]["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "Helm"


def test_only_a_record_for_the_present_volume_vouches_for_an_upgrade():
    scene = with_older_server("demo-postgres-13")
    scene.resource["status"]["upgradedPostgresVersion"] = "13"
    scene.keep("record")
    record = scene.objects["ConfigMap", "demo-operator-state"]["data"]
    assert record["upgrade"] == "copying"

    # Something has put the old Secret back.
    record["upgrade"], scene.resource["status"]["upgradedPostgresVersion"] = "done", "15"
    scene.keep("record")
    assert scene.step("migration") == []
    (finding,) = scene.step("migration_findings")
    assert "set host in Secret demo-postgres-configuration to demo-postgres-15" in finding.message

    scene.claim["metadata"]["uid"] = "an-empty-one"
    scene.keep("record")
    assert scene.objects["ConfigMap", "demo-operator-state"]["data"]["upgrade"] == "copying"


def test_pods_never_start_on_credentials_from_before_their_checksum():
    scene = Scene()
    scene.secret("demo-postgres-configuration", **MANAGED | {"host": "changed-in-this-run"})
    objects = [change["object"] for change in scene.step("workloads")]
    first = next(item for item in objects if item["kind"] != "ConfigMap")
    assert b"changed-in-this-run" in base64.b64decode(first["data"]["credentials.py"])
