"""A managed database's version and its move to a newer one, on a simulated AWX."""

import base64
import time

import pytest

from awx_operator.controllers.awx.installer import Installer
from awx_operator.core.objects import annotation, label, manifest, name_of, pod_spec
from awx_operator.instance.phases import Changing
from awx_operator.instance.situation import Situation
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.spec.environment import Environment
from support.awx_life import AWX, NEW, OLD, Data, Life

STATE = manifest("ConfigMap", "demo-operator-state")
SECRET = manifest("Secret", "demo-postgres-configuration")
OWN = {"postgres_image": "own/postgres", "postgres_image_version": "15"}


def claim(major):
    return manifest("PersistentVolumeClaim", f"postgres-{major}-demo-postgres-{major}-0")


class OnClaims(Life):
    """A StatefulSet makes its claim, and AWX must never be started on one that lacks its latest data."""

    def __init__(self, *seed, **spec):
        self.copies, self.used = {}, ""  # by a claim's uid, the data that was copied; the uid that AWX had
        super().__init__(*seed, **spec)

    @property
    def servers(self):
        return {name_of(item): pod_spec(item)["containers"][0]["image"] for item in self.all("StatefulSet")}

    @property
    def claims(self):
        return [major for major in (15, 16, 18) if self.get(claim(major))]

    def lose(self, major):
        """That server and its claim, with web and task."""
        workloads = [*self.all("Deployment"), *self.pods("web"), *self.pods("task"), *self.all("StatefulSet")]
        for item in (*workloads, self.get(claim(major))):
            self.delete(item)

    def put(self, item):
        if item["kind"] == "StatefulSet":
            (template,) = item["spec"]["volumeClaimTemplates"]
            name, labels = f"{template['metadata']['name']}-{name_of(item)}-0", item["spec"]["selector"]
            made = manifest("PersistentVolumeClaim", name, labels["matchLabels"], spec=template["spec"])
            if not self.get(made):
                self.add(made | {"status": {"phase": "Bound"}})
            if self.get(item) and self.get(item)["spec"] == {"replicas": 1} | item["spec"]:
                return self.get(item)
        return super().put(item)

    def delete(self, item):
        if item["kind"] == "StatefulSet" and self._behind(self._host) == self._claim_of(item):
            self._lose(self.running)
        super().delete(item)

    def _claim_of(self, server):
        return self.get(claim(name_of(server)[-2:]))["metadata"]["uid"]

    def _behind(self, service):
        selector = self.objects["Service", service]["spec"]["selector"].items()
        for server in self.all("StatefulSet"):
            if selector <= server["spec"]["template"]["metadata"]["labels"].items():
                return self._claim_of(server)
        return None

    @property
    def _host(self):
        return self.value("demo-postgres-configuration", "host").decode()

    def _start_pod(self, *given):
        reached = self._behind(self._host)
        assert reached, "a pod starts with no server"
        if self.used not in ("", reached):
            assert self.copies.pop(reached) == self.data, "a pod starts on outdated data"
        self.used = reached
        super()._start_pod(*given)

    def _upgrade(self, job):
        assert not self.pods("web") and not self.pods("task"), "a copy runs under pods"
        env = {item["name"]: item.get("value") for item in pod_spec(job)["containers"][0]["env"]}
        assert self._behind(env["OLD_PGHOST"]) == self.used
        self.copies[self._behind(env["PGHOST"])] = self.data
        self._end(job)


def sclorg(major):
    return {f"demo-postgres-{major}": f"quay.io/sclorg/postgresql-{major}-c9s:latest"}


def assert_on(life, major, verdict="Ready"):
    assert (life.settle(80).verdict[0], life.lost) == (verdict, 0), life.verdict
    assert list(life.servers) == [f"demo-postgres-{major}"] and life.is_open
    assert life.used == life.get(claim(major))["metadata"]["uid"]
    assert not life.state.change.phase and life.lock is None
    assert ("Service", "demo-postgres-next") not in life.objects


def warnings(life):
    found = Installer(life.get(AWX), life, Environment({})).take("input_findings").findings
    return " ".join(item.message for item in found)


@pytest.fixture
def moved():
    life = OnClaims()
    life.change(postgres_version=16)
    assert_on(life, 16)
    return life


def test_a_move_waits_for_jobs_backs_up_and_keeps_the_old_claim():
    life = OnClaims(postgres_storage_requirements={"requests": {"storage": "1Gi"}})
    life.patch(claim(15), {"spec": {"resources": {"requests": {"storage": "50Gi"}}}})
    life.submit()
    life.annotate("postgres-version", "18")
    assert life.settle().verdict[1] == "Draining" and life.submit()
    life.end_jobs()
    life.failing = {"migration": "none is needed", "initialise": "none is needed"}
    assert_on(life, 18)
    assert life.servers == sclorg(18) and life.claims == [15, 18] and len(life.running) == 1
    assert life.get(claim(18))["spec"]["resources"]["requests"]["storage"] == "50Gi"
    assert life.value("demo-postgres-configuration", "host") == b"demo-postgres-18"
    # Not among those of AWX's upgrades, which it must neither push out nor pass for.
    assert [item["metadata"]["labels"]["awx.ansible.com/before"] for item in life.all("AWXBackup")] == [
        "postgres"
    ]
    assert life.get(AWX)["status"]["postgresVersion"] == "18"


@pytest.mark.parametrize(
    ("purpose", "reason"), [("upgrade", "PostgresUpgradeFailed"), ("backup", "BackupFailed")]
)
def test_a_failed_move_goes_back_and_is_tried_again_only_when_asked(purpose, reason):
    life = OnClaims()
    life.failing = {purpose: "ERROR: planted"}
    life.change(postgres_version=16)
    assert_on(life, 15, "Stalled")
    assert life.verdict[1] == reason and "planted" in life.verdict[2] and life.claims == [15]
    life.failing = {}
    assert_on(life, 15, "Stalled")
    life.submit(), life.end_jobs()
    life.annotate("retry", "1")
    assert_on(life, 16)


def test_a_copy_that_never_starts_is_given_up(monkeypatch):
    life = OnClaims()
    life.change(postgres_version=16)
    monkeypatch.setattr(
        life, "_work", lambda job, work=life._work: label(job, PURPOSE_LABEL) == "upgrade" or work(job)
    )
    assert life.settle().state.change.phase is Changing.WORKING
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 1000)
    life.turn()
    monkeypatch.undo()
    assert_on(life, 15, "Stalled")


@pytest.mark.parametrize("phase", [Changing.CHECKING, Changing.BACKING_UP, Changing.WORKING])
@pytest.mark.parametrize("instead", [None, 18])
def test_a_move_is_called_off_or_turned(phase, instead):
    life = OnClaims()
    life.change(postgres_version=16)
    while life.state.change.phase is not phase:
        life.turn()
    life.change(postgres_version=instead)
    assert_on(life, instead or 15)
    assert 16 not in life.claims


@pytest.mark.parametrize("seed", range(4))
def test_a_move_survives_an_operator_that_is_killed_between_writes(seed):
    life = OnClaims(seed)
    life.kill_rate, life.failing = 0.3, {"upgrade": "ERROR: planted"} if seed % 2 else {}
    life.change(postgres_version=16)
    life.settle(50).kill_rate = 0
    assert_on(life, *((15, "Stalled") if seed % 2 else (16, "Ready")))


def test_an_upgrade_of_awx_and_a_move_each_get_their_backup():
    life = OnClaims()
    life.change(postgres_version=16, image_version="24.6.1")
    assert_on(life, 16)
    assert life.images == {NEW} and [data.schema for data, _ in life.dumps.values()] == [OLD, NEW]


def test_the_data_stays_on_its_version_whatever_is_put_back_or_lost(moved):
    moved.change(postgres_version=15)
    assert_on(moved, 16)
    assert "is PostgreSQL 16, and stays so" in warnings(moved)
    moved.change(postgres_version=None, **OWN)
    moved.patch(SECRET, {"data": {"host": base64.b64encode(b"demo-postgres-15").decode()}})
    moved.delete(moved.get(STATE))
    assert_on(moved, 16)
    assert moved.servers == sclorg(16) and "own/postgres:15 is not PostgreSQL 16" in warnings(moved)


def test_the_old_claim_does_not_stand_in_for_a_lost_one(moved):
    moved.change(postgres_version=None)
    moved.lose(16)
    moved.patch(SECRET, {"data": {"host": base64.b64encode(b"demo-postgres-15").decode()}})
    moved.used, moved.data = "", Data()
    assert_on(moved, 16)


def test_a_person_can_go_back_to_the_old_claim(moved):
    moved.change(postgres_version=None)
    moved.lose(16)
    moved.patch(claim(15), {"metadata": {"annotations": {"awx.ansible.com/moved-to": None}}})
    moved.used = ""
    assert_on(moved, 15)


def test_a_secret_of_the_users_is_left_alone():
    life = OnClaims()
    life.patch(SECRET, {"metadata": {"labels": None}})
    life.change(postgres_version=16)
    assert_on(life, 16)
    assert life.value("demo-postgres-configuration", "host") == b"demo-postgres-15"


def test_a_new_instance_starts_on_its_version_and_keeps_it():
    life = OnClaims(postgres_version=18)
    life.change(postgres_version=None)
    assert_on(life, 18)
    assert life.claims == [18] and annotation(life.get(claim(18)), "awx.ansible.com/data-from")
    assert Situation(life.get(AWX), life, Environment({})).postgres_fields == {"postgres_version": 18}


def test_an_image_of_the_users_changes_only_with_the_data():
    life = OnClaims(**OWN)
    life.submit()
    life.change(postgres_version=16)
    assert life.settle().verdict[1] == "InvalidSpec" and life.verdict[2].startswith("postgres_image:")
    life.change(postgres_image_version="16")
    assert life.settle().servers == {
        "demo-postgres-15": "own/postgres:15",
        "demo-postgres-16": "own/postgres:16",
    }
    assert Situation(life.get(AWX), life, Environment({})).postgres_fields == OWN | {"postgres_version": 15}
    life.end_jobs()
    assert_on(life, 16)
    assert life.servers == {"demo-postgres-16": "own/postgres:16"}


def test_an_image_that_is_that_version_already_is_not_moved():
    life = OnClaims(**OWN | {"postgres_image_version": "16"})
    life.change(postgres_version=16)
    assert_on(life, 15)
    assert not warnings(life) and not life.dumps


@pytest.mark.parametrize("way", ["field", "annotation"])
def test_another_version_is_refused(way):
    life = Life()
    life.change(postgres_version=17) if way == "field" else life.annotate("postgres-version", "17")
    _, reason, message = life.settle().verdict
    assert reason == "InvalidSpec" and "version" in message and "15, 16" in message
