"""No two operations on one database overlap, in whatever order their steps are taken. All is simulated."""

import base64
import random

import pytest

from awx_operator.core.objects import condition, is_finished, label, manifest, name_of
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.plugins.plans import PLANS
from awx_operator.spec.environment import Environment
from awx_operator.workflow.steps import Walk
from support.awx_scene import Scene
from support.awx_world import Run, World
from support.backups import FOLDER, files_of_checked_backup, snapshot
from support.paths import ROOT
from support.roles import steps_in

ON_THE_WHOLE_DATABASE = {"migration", "upgrade", "backup", "load", "undo-restore", "finish-restore"}
# One operation, of which the first part drops tables in another schema.
END_OF_A_RESTORE = [["finish-restore", "migration"], ["finish-restore", "upgrade"]]
ROLES = {"AWX": "installer", "AWXBackup": "backup", "AWXRestore": "restore"}
STEPS = {kind: list(steps_in(ROOT / "roles" / role / "tasks/main.yml")) for kind, role in ROLES.items()}
ENVIRONMENT = Environment({})


class Story:
    def __init__(self, seed):
        self.world, self.random, self.runs, self.seen = World(), random.Random(seed), {}, set()
        scene = Scene()
        for item in [
            scene.resource,
            *scene.objects.values(),
            manifest("PersistentVolumeClaim", "vault", spec={}),
        ]:
            self.world.add(item)
        # A roll-back needs a node that hands over files; test_changes.py has one.
        self.world.patch(scene.resource, {"spec": {"upgrade_backup": False}})
        self.wishes = [self.upgrade, self.back_up, self.back_up, self.restore, self.upgrade]
        self.wishes += [self.abandon_restore] * (seed % 2)
        self.wishes += [self.find_postgresql_13] * (seed % 3 == 2)
        self.random.shuffle(self.wishes)
        self.come_to_rest()

    def upgrade(self):
        spec = {"image": "awx", "image_version": f"25.0.{9 - len(self.wishes)}"}
        self.world.patch(manifest("AWX", "demo"), {"spec": spec})

    def find_postgresql_13(self):
        self.world.add(manifest("PersistentVolumeClaim", "postgres-13-demo-postgres-13-0", spec={}))
        host = base64.b64encode(b"demo-postgres-13").decode()
        self.world.patch(manifest("Secret", "demo-postgres-configuration"), {"data": {"host": host}})

    def back_up(self):
        self.world.add(manifest("AWXBackup", f"b{len(self.wishes)}", spec={"deployment_name": "demo"}))

    def restore(self):
        """One whose backup has passed its check."""
        spec = {
            "deployment_name": "demo",
            "backup_pvc": "vault",
            "backup_dir": FOLDER,
            "set_self_labels": False,
        }
        resource = self.world.add(manifest("AWXRestore", "back", spec=spec))
        self.world.add(files_of_checked_backup(resource, snapshot(key="first")), resource)

    def abandon_restore(self):
        for resource in self.world.all("AWXRestore"):
            self.runs.pop(name_of(resource), None)
            self.world.delete(resource)

    def take_a_step(self, resource):
        """Returns whether the run goes on."""
        name = name_of(resource)
        run, steps = self.runs.setdefault(name, (Run(self.world, resource), list(STEPS[resource["kind"]])))
        plan, step = steps.pop(0)
        walk = Walk(lambda: PLANS[plan](run.resource, self.world, ENVIRONMENT), run)
        walk.through([step])
        at_work = [label(job, PURPOSE_LABEL) for job in self.world.all("Job") if not is_finished(job)]
        self.seen |= set(at_work)
        whole = sorted(purpose for purpose in at_work if purpose in ON_THE_WHOLE_DATABASE)
        assert len(whole) <= 1 or whole in END_OF_A_RESTORE, whole
        if run.has_ended or walk.ends_role or not steps:
            run.finish()
            del self.runs[name]
        return name in self.runs

    @property
    def resources(self):
        return [item for kind in ROLES for item in self.world.all(kind)]

    def play(self):
        world, choose = self.world, self.random
        while self.wishes:
            self.wishes.pop()()
            for _ in range(choose.choice([0, 5, 20, 40])):
                resource = choose.choice(self.resources)
                while self.take_a_step(resource) and choose.random() < 0.8:
                    pass
                if (jobs := world.all("Job")) and choose.random() < 0.4:
                    job = choose.choice(jobs)
                    may_fail = label(job, PURPOSE_LABEL) == "migration"
                    world.advance(job, "Failed" if may_fail and choose.random() < 0.3 else "Complete")
                if choose.random() < 0.05:  # The operator is killed.
                    self.runs.clear()

    def come_to_rest(self):
        for _ in range(60):
            before = dict(self.world.objects)
            for resource in self.resources:
                while self.take_a_step(resource):
                    pass
            for job in self.world.all("Job"):
                self.world.advance(job)
            if before == self.world.objects:
                return
        raise AssertionError("the runs do not cease")


@pytest.mark.parametrize("seed", range(6))
def test_one_job_at_a_time_has_the_database_and_all_come_to_an_end(seed):
    story = Story(seed)
    story.play()
    story.come_to_rest()
    assert story.world.lock is None and {"migration", "backup"} <= story.seen
    assert ("upgrade" in story.seen) is (seed % 3 == 2)
    assert [item["status"] for item in story.resources if condition(item, "Reconciling")] == []
    assert all(condition(item, "Ready") for item in story.resources if item["kind"] != "AWXBackup")


def test_a_migration_waits_for_a_backup_whose_schema_stays_whole():
    story = Story(0)
    story.back_up()
    (backup,) = story.world.all("AWXBackup")
    while story.take_a_step(backup):
        pass
    story.upgrade()
    while story.take_a_step(story.world.all("AWX")[0]):
        pass
    assert condition(story.world.all("AWX")[0], "Reconciling")["reason"] == "CheckingChange"
    story.come_to_rest()
    assert condition(story.world.get(backup), "Ready") and "migration" in story.seen


def play_with(story, outcomes):
    """By the start of its name, how a Job ends. None never starts."""
    for _ in range(25):
        for resource in story.resources:
            while story.take_a_step(resource):
                pass
        for job in story.world.all("Job"):
            outcome = next(
                (end for start, end in outcomes.items() if name_of(job).startswith(start)), "Complete"
            )
            is_retired = job["spec"].get("ttlSecondsAfterFinished") == 0
            if is_retired or (outcome and not (outcome == "Failed" and is_finished(job))):
                story.world.advance(job, outcome or "Failed")


def test_a_migration_that_cannot_start_gives_way_to_a_restore():
    story = Story(0)
    story.upgrade()
    play_with(story, {"demo-migration-25": None})
    story.restore()
    play_with(story, {"demo-migration-25": None})
    assert story.world.all("AWXRestore")[0]["status"].get("restoreComplete")


def test_a_restore_that_is_refused_does_not_disturb_a_migration():
    story = Story(0)
    story.restore()
    play_with(story, {"back-probe": "Failed"})
    story.upgrade()
    play_with(story, {"back-probe": "Failed", "demo-migration-25": None})
    (job,) = (job for job in story.world.all("Job") if name_of(job).startswith("demo-migration-25"))
    assert job["spec"].get("ttlSecondsAfterFinished") != 0
    assert condition(story.world.all("AWXRestore")[0], "Stalled")


def test_restored_data_is_served_though_the_old_tables_cannot_be_dropped():
    story = Story(0)
    story.restore()
    play_with(story, {"demo-finish-restore": "Failed"})
    assert story.world.lock and all(item["spec"]["replicas"] for item in story.world.all("Deployment"))
    assert condition(story.world.all("AWX")[0], "Stalled")["reason"] == "JobFailed"
