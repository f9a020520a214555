"""Restarts, upgrades, roll-backs, holds and rotations, on a simulated AWX that asserts the promises."""

import base64
import re
import time
from dataclasses import replace

import pytest

from awx_operator.core.objects import condition, label, manifest, name_of
from awx_operator.instance.phases import Changing
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.manifests.parts import secret
from support.awx_life import AWX, NEW, OLD, Life

SETTING = {"extra_settings": [{"setting": "MAX_PAGE_SIZE", "value": 7}]}
DISTURBANCES = {
    "setting": SETTING,
    "database": {"postgres_extra_args": ["-c", "work_mem=8MB"]},
    "both": SETTING | {"postgres_annotations": "a: b"},
    "fewer": {"task_replicas": 0},
    "idle": {"idle_deployment": True},
    "upgrade": {"image_version": "24.6.1"},
}


@pytest.fixture
def life():
    """With one job that runs."""
    life = Life()
    assert life.submit() and life.running
    return life


def force(life):
    life.annotate("force", re.search(r"force=(\w+)", life.verdict[2])[1])


def assert_at_rest(life, image, verdict="Ready"):
    assert (life.verdict[0], life.images, life.lost) == (verdict, {image}, 0), life.verdict
    assert life.is_open and not life.state.change.phase and life.lock is None
    assert not any(label(job, PURPOSE_LABEL) == "hold-jobs" for job in life.all("Job"))


@pytest.mark.parametrize("change", DISTURBANCES)
def test_a_change_waits_for_the_running_job_and_holds_the_next(life, change):
    life.change(**DISTURBANCES[change])
    life.settle()
    assert life.verdict[1] == "Draining" and "job 0 (play)" in life.verdict[2]
    assert life.submit() and (len(life.running), life.data.pending) == (1, 1)
    life.end_jobs()
    life.settle()
    if change in ("idle", "fewer"):
        assert not life.pods("task")
        life.change(idle_deployment=None, task_replicas=None)
    assert_at_rest(life.settle(), NEW if change == "upgrade" else OLD)
    assert (len(life.running), life.data.finished) == (1, 1)


@pytest.mark.parametrize("change", [{"web_replicas": 2}, {"task_replicas": 2}, {"uwsgi_processes": 9}])
def test_a_change_that_leaves_the_task_pod_alone_waits_for_nothing(life, change):
    life.change(**change)
    assert_at_rest(life.settle(), OLD)
    assert life.phases == {Changing.NONE}


def test_a_new_operator_restarts_no_pod_until_something_else_does(life):
    before = list(life.started)
    life.environment = {"OPERATOR_VERSION": "9.9.9"}
    assert life.settle().started == before
    life.end_jobs()
    life.change(**SETTING)
    assert label(life.settle().pods("task")[0], "app.kubernetes.io/operator-version") == "9.9.9"


@pytest.mark.parametrize("change", ["setting", "upgrade"])
@pytest.mark.parametrize("is_forced", [False, True])
def test_a_change_that_is_put_off_lets_jobs_start_until_none_runs_or_it_is_forced(life, change, is_forced):
    life.change(upgrade_drain_timeout="0s", **DISTURBANCES[change])
    assert life.settle().verdict[:2] == ("Stalled", "PutOff")
    assert life.submit() and len(life.running) == 2
    force(life) if is_forced else life.end_jobs()
    assert (life.settle().verdict[0], life.lost) == ("Ready", 2 * is_forced)


def test_forcing_one_change_does_not_force_the_next(life, monkeypatch):
    life.change(**SETTING)
    force(life.settle())
    life.settle().submit()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 5)
    life.change(extra_settings=None)
    assert (life.settle().verdict[1], life.lost) == ("Draining", 1)


def test_a_broken_instance_is_mended_at_once(life):
    (pod,) = life.pods("task")
    life.patch(pod, {"works": False, "status": {"containerStatuses": []}})
    life.change(**SETTING)
    assert life.settle().verdict[0] == "Ready" and life.phases == {Changing.NONE}


def test_a_rollout_that_cannot_start_is_paused_and_jobs_go_on(life):
    life.crashing = {"MAX_PAGE_SIZE"}
    life.change(**SETTING)
    life.end_jobs()
    assert life.settle().verdict[1] == "CrashLooping"
    assert life.objects["Deployment", "demo-task"]["spec"]["paused"]
    assert life.submit() and life.running
    life.change(extra_settings=[{"setting": "MENDED", "value": 1}])
    assert life.settle().verdict[1] == "Draining"
    life.end_jobs()
    assert_at_rest(life.settle(), OLD)


def test_an_upgrade_backs_up_the_old_version_and_keeps_two_such_backups(monkeypatch):
    life, start = Life(), time.time()
    for number in range(1, 4):
        monkeypatch.setattr(time, "time", lambda number=number: start + number)
        life.change(image_version=f"24.6.{number}")
        assert_at_rest(life.settle(), f"awx:24.6.{number}")
    assert len(life.all("AWXBackup")) == 2
    assert not label(life.objects["PersistentVolumeClaim", "demo-backup-claim"], "app.kubernetes.io/part-of")
    data, files = next(iter(life.dumps.values()))
    assert data.schema == OLD and b"image_version: 24.5.0" in files["awx_object"]


@pytest.mark.parametrize(
    ("failure", "words"),
    [("migration", "KeyError: 7"), ("crash", "keeps stopping"), ("setting", "keeps stopping")],
)
def test_a_failed_upgrade_is_rolled_back_and_tried_again_only_when_asked(life, failure, words, monkeypatch):
    life.failing = {"migration": "KeyError: 7"} if failure == "migration" else {}
    life.crashing = {"crash": {NEW}, "setting": {"MAX_PAGE_SIZE"}}.get(failure, set())
    life.change(image_version="24.6.1", **SETTING)
    life.settle().submit()
    spec = life.get(AWX)["spec"]
    life.end_jobs()
    assert_at_rest(life.settle(60), OLD, "Stalled")
    assert life.verdict[1] == "RolledBack" and words in life.verdict[2] and life.get(AWX)["spec"] == spec
    assert (len(life.running), life.data.finished, len(life.dumps)) == (1, 1, 1)

    life.failing, life.crashing = {}, set()
    life.end_jobs()
    assert life.settle().images == {OLD}
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 5)
    life.annotate("retry", "1")
    assert_at_rest(life.settle(), NEW)


def test_a_version_that_does_not_answer_lets_nobody_in_and_is_rolled_back_in_the_end(monkeypatch):
    life = Life()
    life.crashing = {"silent"}
    life.change(image_version="24.6.1")
    assert "HTTP 500" in life.settle().verdict[2] and life.images == {NEW} and not life.is_open
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 1000)
    assert_at_rest(life.settle(60), OLD, "Stalled")


@pytest.mark.parametrize(("failures", "reason"), [(1, "RolledBack"), (3, "RollbackFailed")])
def test_a_roll_back_whose_load_fails_is_tried_twice_more(failures, reason):
    life, failed = Life(), set()
    life.failing = {"migration": "KeyError: 7", "load": "Killed"}
    life.change(image_version="24.6.1")
    for _ in range(90):
        life.turn()
        failed |= {item["metadata"]["uid"] for item in life.all("AWXRestore") if condition(item, "Stalled")}
        if len(failed) == failures:
            life.failing.pop("load", None)
    assert (life.verdict[1], len(failed)) == (reason, failures)


def test_a_hold_that_lapses_just_before_the_stop_costs_no_job(monkeypatch):
    life = Life()
    life.kill_rate = 0.5
    monkeypatch.setattr(life.random, "random", lambda: Changing.STOPPING not in life.phases)
    life.change(image_version="24.6.1")
    for _ in range(20):
        if Changing.STOPPING not in life.phases:
            life.turn()
    (guard,) = (job for job in life.all("Job") if label(job, PURPOSE_LABEL) == "hold-jobs")
    life.delete(guard)
    life.kill_rate = 0
    assert life.submit() and life.running
    assert (life.settle().verdict[1], life.lost) == ("Draining", 0)
    life.end_jobs()
    assert_at_rest(life.settle(), NEW)


@pytest.mark.parametrize("has_a_job", [False, True])
def test_once_a_job_may_have_run_only_a_person_rolls_back(has_a_job):
    life = Life()
    life.crashing = {"silent"}
    life.change(image_version="24.6.1")
    (guard,) = (job for job in life.settle().all("Job") if label(job, PURPOSE_LABEL) == "hold-jobs")
    life.data = replace(life.data, pending=int(has_a_job))
    life.advance(guard, "Failed")
    assert (life.settle().is_open, life.images) == (has_a_job, {NEW})
    assert life.verdict[1] == ("Ready" if has_a_job else "Verifying")


@pytest.mark.parametrize("loss", ["the state and the status", "the database's address"])
def test_an_upgrade_is_known_for_one_without_a_record_of_the_schema(loss):
    life = Life()
    if loss == "the database's address":
        life.patch(manifest("ConfigMap", "demo-operator-state"), {"data": {"database": "another"}})
    else:
        life.delete(life.objects["ConfigMap", "demo-operator-state"])
        life.patch(AWX, {"status": None})
    life.change(image_version="24.6.1")
    assert_at_rest(life.settle(), NEW)
    assert len(life.dumps) == 1


def test_a_job_reaches_the_database_that_awx_moves_to(life):
    external = {"host": b"elsewhere", "port": b"5432", "database": b"d", "username": b"u", "password": b"p"}
    life.add(secret("db", {}, external))
    life.change(postgres_configuration_secret="db")
    assert life.settle().verdict[1] == "Draining" and not life.state.migrated


def test_a_new_image_mends_a_rollout_that_is_paused():
    life = Life()
    life.crashing = {"MAX_PAGE_SIZE"}
    life.change(**SETTING)
    assert life.settle().state.change.phase is Changing.HALTED
    life.crashing = set()
    life.change(image_version="24.6.1")
    assert_at_rest(life.settle(), NEW)


@pytest.mark.parametrize("turns", range(4, 12, 2))
def test_an_image_that_is_named_during_a_rotation_follows_it(turns):
    life = Life()
    key = life.data.key
    life.annotate("rotate-secret-key", "1")
    life.settle(turns).change(image_version="24.6.1")
    assert_at_rest(life.settle(80), NEW)
    assert life.data.key != key


def test_an_upgrade_that_could_not_be_rolled_back_does_not_begin():
    life = Life()
    life.database_bytes = 7 * 10**9
    life.change(image_version="24.6.1")
    assert life.settle().verdict[1] == "VolumeFull" and life.is_open and life.images == {OLD}


@pytest.mark.parametrize(("key", "value"), [("hold", "all"), ("rotate-database-password", "1")])
def test_an_upgrade_that_is_stalled_in_its_checks_blocks_no_hold_and_no_password(key, value):
    life = Life()
    life.failing, before = {"check": "No such image"}, life.pods("task")
    life.change(image_version="24.6.1")
    life.settle(10).annotate(key, value)
    assert life.settle(20).pods("task") != before and life.images == {OLD} and life.is_open


def test_a_restore_may_come_at_any_phase_of_an_upgrade():
    for turns in range(1, 14, 2):
        life = back_up(Life())
        life.change(image_version="24.6.1")
        assert_at_rest(restore(life.settle(turns)), OLD)


def test_a_rolled_back_instance_takes_a_new_key_without_another_try_of_the_upgrade():
    life = Life()
    life.failing, key = {"migration": "SECRET-VALUE"}, life.data.key
    life.change(image_version="24.6.1")
    life.settle(60).annotate("rotate-secret-key", "1")
    assert_at_rest(life.settle(), OLD, "Stalled")
    assert life.data.key != key and len(life.dumps) == 2 and "[redacted]" in life.state.setback.message


def test_a_rotation_that_keeps_failing_is_given_up(monkeypatch):
    life = Life()
    life.failing, key = {"reencrypt": "MemoryError"}, life.data.key
    life.annotate("rotate-secret-key", "1")
    assert not life.settle(20).is_open
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 1000)
    assert_at_rest(life.settle(), OLD, "Stalled")
    assert life.data.key == key and ("Secret", "demo-next-key") not in life.objects


def test_a_settings_file_that_would_undo_a_hold_is_named():
    life = Life()
    life.add(manifest("ConfigMap", "mine", data={"a.py": "START_TASK_LIMIT = 5"}))
    life.change(extra_settings_files={"configmaps": [{"name": "mine", "key": "a.py"}]})
    life.settle().annotate("hold", "all")
    assert "a.py sets START_TASK_LIMIT" in life.settle().verdict[2]


def test_naming_the_old_image_again_takes_an_unproven_upgrade_back():
    life = Life()
    life.crashing = {"silent"}
    life.change(image_version="24.6.1")
    life.settle().change(image_version="24.5.0")
    assert_at_rest(life.settle(60), OLD)


@pytest.mark.parametrize(("job", "reason"), [("check", "VolumeFull"), ("backup", "BackupFailed")])
def test_without_a_backup_nothing_is_migrated(job, reason):
    life = Life()
    life.failing = {job: "[VolumeFull] The claim is full"}
    life.change(image_version="24.6.1")
    reasons = {life.settle(1).verdict[1] for _ in range(30)}
    assert reason in reasons and life.images == {OLD} and life.is_open and not life.all("AWXBackup")
    life.failing = {"backup": "It is not wanted"}
    life.change(upgrade_backup=False)
    assert_at_rest(life.settle(), NEW)


def test_a_hold_stops_jobs_until_it_is_released_also_on_a_frozen_instance(life):
    life.change(auto_upgrade=False)
    life.settle().annotate("hold", "all")
    assert life.settle().has("Held", "All") and life.submit() and life.data.pending == 1
    life.end_jobs()
    assert_at_rest(life.settle(), OLD)
    assert life.has("Held", "All") and not life.running
    life.annotate("hold", None)
    assert life.settle().running and not life.has("Held")


def restore(life, backup="b", **spec):
    life.add(manifest("AWXRestore", "back", spec={"deployment_name": "demo", "backup_name": backup, **spec}))
    return life.settle(60)


def back_up(life):
    life.add(manifest("AWXBackup", "b", spec={"deployment_name": "demo"}))
    return life.settle()


def test_a_restore_in_place_drains_and_saves_what_it_replaces(life):
    assert restore(back_up(life)).verdict[1] == "Draining"
    life.end_jobs()
    assert_at_rest(life.settle(60), OLD)
    assert [data.finished for data, _ in life.dumps.values()] == [0, 1] and life.data.finished == 0
    assert not life.has("Held")


@pytest.mark.parametrize(
    ("words", "is_restored"),
    [("[VolumeFull] The claim is full", False), ("pg_dump: error: Dumping the contents failed", True)],
)
def test_a_restore_goes_on_without_saving_only_what_cannot_be_read(words, is_restored):
    life = back_up(Life())
    life.failing = {"backup": words}
    assert_at_rest(restore(life), OLD)
    (resource,) = life.all("AWXRestore")
    assert bool(resource["status"].get("restoreComplete")) is is_restored
    assert is_restored or "backup_first" in condition(resource, "Stalled")["message"]
    assert list(map(name_of, life.all("AWXBackup"))) == ["b"]


def test_a_restore_runs_the_backups_image_when_the_spec_names_none():
    life = Life(image=None, image_version=None)
    made_with = life.images.pop()
    back_up(life).environment = {"RELATED_IMAGE_AWX": "awx:25.0.0"}
    assert_at_rest(life.settle(), "awx:25.0.0")
    assert_at_rest(restore(life), made_with)


def test_a_backup_from_elsewhere_starts_held_and_quiet_without_the_originals_addresses():
    exposure = {"ingress_type": "ingress", "hostname": "awx.example.org"}
    life = back_up(Life(**exposure))
    life.change(hostname="test.example.org")
    life.add(manifest("ConfigMap", "kube-root-ca.crt", data={"ca.crt": "of another cluster"}))
    restore(life.settle())
    (pod,) = life.pods("task")
    assert life.has("Held", "Copy") and "k8s_reaper" in pod["settings"] and not life.all("Ingress")
    assert life.submit() and not life.running
    life.annotate("hold", None)
    assert_at_rest(life.settle(), OLD)
    assert life.running and life.all("Ingress")[0]["spec"]["rules"][0]["host"] == "awx.example.org"
    life.end_jobs()
    life.annotate("hold", "schedules")
    assert life.settle().has("Held", "Schedules") and "k8s_reaper" not in life.pods("task")[0]["settings"]


def initialisations(life):
    jobs = (job for job in life.all("Job") if label(job, PURPOSE_LABEL) == "initialise")
    return [life._variable(job, "PASSWORD_OF") for job in jobs]


def test_the_admins_password_is_applied_when_its_secret_changes_and_only_then():
    life = Life()
    life.change(**SETTING)
    assert not any(initialisations(life.settle()))
    before = life.value("demo-admin-password", "password")
    life.annotate("rotate-admin-password", "1")
    assert initialisations(life.settle()) == ["admin"]
    after = life.value("demo-admin-password", "password")
    assert before != after == life.settle().value("demo-admin-password", "password")


def test_the_databases_password_changes_only_once_jobs_have_ended(life):
    before = life.value("demo-postgres-configuration", "password")
    life.annotate("rotate-database-password", "1")
    assert life.settle().value("demo-postgres-configuration", "password") == before
    life.end_jobs()
    assert_at_rest(life.settle(), OLD)
    assert life.value("demo-postgres-configuration", "password") != before


@pytest.mark.parametrize("supplied_in", ["mine", "another"])
def test_a_users_key_is_rotated_to_the_one_that_they_supply(supplied_in):
    life = Life()
    mine = life.add(secret("mine", {}, {"secret_key": life.data.key}))
    life.change(secret_key_secret="mine")
    life.annotate("rotate-secret-key", "1")
    assert life.settle().get(mine) == mine and Changing.WORKING not in life.phases
    life.patch(
        mine, {"data": {"secret_key": base64.b64encode(b"new").decode()}} if supplied_in == "mine" else {}
    )
    life.add(secret("another", {}, {"secret_key": b"new"}))
    life.change(secret_key_secret=supplied_in)
    assert_at_rest(life.settle(), OLD)
    assert life.data.key == b"new" and ("Secret", "demo-next-key") not in life.objects


def test_a_rotation_whose_state_is_lost_after_the_commit_is_finished():
    life = Life()
    before = life.data.key
    life.annotate("rotate-secret-key", "1")
    while life.data.key == before:
        life.turn()
    life.delete(life.objects["ConfigMap", "demo-operator-state"])
    life.settle(60)
    assert life.value("demo-secret-key", "secret_key") == life.data.key != before


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("story", ["setting", "upgrade", "roll-back", "rotation"])
def test_killed_between_any_two_writes_the_operator_loses_nothing(story, seed):
    life = Life(seed)
    life.kill_rate, key, submitted = 0.25, life.data.key, 0
    life.failing = {"migration": "KeyError: 7"} if story == "roll-back" else {}
    if story == "rotation":
        life.annotate("rotate-secret-key", "1")
    else:
        life.change(**DISTURBANCES.get(story, DISTURBANCES["upgrade"]))
    for _ in range(45):
        life.turn()
        submitted += life.random.random() < 0.5 and life.submit()
        if life.random.random() < 0.4:
            life.end_jobs()
        kept = [life.value(*place, "secret_key") for _, *place in life.objects if place[0].endswith("-key")]
        assert life.data.key in kept
    life.kill_rate = 0
    for _ in range(3):
        life.settle(60).end_jobs()
    assert_at_rest(life, NEW if story == "upgrade" else OLD, "Stalled" if story == "roll-back" else "Ready")
    assert life.data.finished == submitted and (life.data.key != key) is (story == "rotation")
    assert life.value("demo-secret-key", "secret_key") == life.data.key
