"""Decisions in situations that are rare or slow to stage. The plans are pure, so these need no cluster."""

import pytest

from awx_operator.findings import Stalled
from awx_operator.manifests import postgres
from awx_operator.manifests.claims import database_claim_spec
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.parts import manifest, secret
from awx_operator.plan.installer import Installer
from awx_operator.spec.environment import Environment
from support.awx_offline import MANAGED, Observed, inputs, instance

CLAIM = "postgres-15-demo-postgres-15-0"
READY = {"status": {"replicas": 1, "readyReplicas": 1}}
TWENTY = {"postgres_storage_requirements": {"requests": {"storage": "20Gi"}}}


class Scene:
    """An instance as upstream leaves it."""

    def __init__(self, **spec):
        awx = instance(**spec)
        status = {
            "image": awx.images.awx,
            "version": "24.6.1",
            "adminUser": "admin",
            "secretKeySecret": "demo-secret-key",
        }
        self.resource = manifest("AWX", "demo", spec=spec, status=status)
        self.resource["metadata"] |= {"namespace": "team", "uid": "the-awx"}
        self.objects = {}
        self.secret("demo-secret-key", secret_key="first")
        self.secret("demo-postgres-configuration", **MANAGED)
        self.secret("demo-admin-password", password="a")
        self.secret("demo-broadcast-websocket", secret="w")
        self.secret("demo-receptor-ca", **dict.fromkeys(["tls.crt", "tls.key"], "x"))
        self.secret(
            "demo-receptor-work-signing",
            **dict.fromkeys(["work-private-key.pem", "work-public-key.pem"], "x"),
        )
        self.add(postgres.stateful_set(awx, inputs(), database_claim_spec(instance()), None) | READY)
        self.task = self.add(Deployments(awx, inputs()).task() | READY)
        claim = manifest(
            "PersistentVolumeClaim", CLAIM, postgres.selector(awx), spec=database_claim_spec(instance())
        )
        self.claim = self.add(claim | {"status": {"phase": "Bound"}})

    def add(self, item):
        item["metadata"] |= {
            "uid": item["metadata"]["name"],
            "generation": 1,
            "creationTimestamp": f"{len(self.objects):04}",
        }
        self.objects[item["kind"], item["metadata"]["name"]] = item
        return item

    def secret(self, name, **values):
        self.add(secret(name, {}, {key: value.encode() for key, value in values.items()}))

    def pod(self, name, owner, **status):
        template = owner["spec"]["template"]
        labels = template["metadata"]["labels"] | {"job-name": owner["metadata"]["name"]}
        pod = self.add(
            manifest("Pod", name, labels, spec=template["spec"], status={"phase": "Running", **status})
        )
        pod["metadata"]["ownerReferences"] = [{"kind": owner["kind"], "uid": owner["metadata"]["uid"]}]

    def step(self, name):
        return getattr(
            Installer(self.resource, Observed(list(self.objects.values())), Environment({})), name
        )()

    def keep(self, step):
        """Takes the step's record and new objects into the scene, and returns the other changes."""
        changes = self.step(step)
        for change in changes:
            if change["mode"] == "create" or change["object"]["kind"] == "ConfigMap":
                self.add(change["object"])
        return [change for change in changes if change["object"]["kind"] != "ConfigMap"]

    @property
    def state(self):
        return self.objects["ConfigMap", "demo-operator-state"]["data"]

    def warnings(self):
        return "\n".join(finding.message for finding in self.step("input_findings"))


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


def test_another_key_stalls_unless_it_is_the_same_or_accepted_and_an_edited_one_warns():
    scene = Scene()
    scene.keep("record")
    scene.secret("demo-secret-key", secret_key="edited")
    scene.keep("record")
    assert "has changed" in scene.warnings()

    scene.resource["spec"] = {"secret_key_secret": "named"}
    scene.secret("named", secret_key="first\n")
    assert scene.warnings() == ""
    scene.secret("named", secret_key="second")
    with pytest.raises(Stalled, match="has another key"):
        scene.step("workloads")
    scene.state["key"] = ""
    assert scene.warnings() == ""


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


def test_a_new_volume_does_not_bring_the_old_databases_stale_data_back():
    scene = Scene()
    scene.secret("demo-old-postgres-configuration", **MANAGED)
    scene.resource["status"]["migratedFromSecret"] = "demo-old-postgres-configuration"
    scene.keep("record")
    scene.claim["metadata"]["uid"] = "another"
    assert [change["object"]["metadata"]["name"] for change in scene.keep("migration")] == [
        "demo-migration-24.6.1"
    ]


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
    assert start_pod("upstreams", "one", "terminated") == []
    scene.task["status"] = {}
    assert start_pod("rolled", "one", "running") == []
    assert start_pod("pulled-anew", "two", "running") == ["create Job"]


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


def test_an_older_postgresql_stalls_only_while_it_may_hold_the_data():
    scene = Scene()
    old = scene.add(
        manifest("StatefulSet", "demo-postgres-13", instance().member_labels, spec={"replicas": 1})
    )
    with pytest.raises(Stalled, match="older than 15"):
        scene.step("input_findings")
    old["spec"]["replicas"] = 0
    assert "no longer uses" in scene.warnings()
    old |= {"spec": {"replicas": 1}, "metadata": {"name": "demo-postgres-13"}}
    assert scene.warnings() == ""
