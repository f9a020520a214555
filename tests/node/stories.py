"""What a change must not cost its users, told once for the stand-in and for real AWX.

The stories follow one another on one instance, which starts on the older of two releases.
"""

import hashlib
import json
import time
from abc import ABC, abstractmethod
from datetime import UTC, datetime, timedelta

from node.instance import Instance
from node.lab import step
from support.awx import Awx, Drill
from support.deployment import MANAGER
from support.waiting import consistently, eventually

TOKEN, PASSWORD, ANSWER = "a credential's secret", "a-notifications-password", "a survey's password"
EVERY_MINUTE = "every-minute"
NODE_PORT = 30082
PATIENCE = 900
# Two instances, a rollout and job pods must fit on the node's two cores.
SPEC = {
    f"{part}_resource_requirements": {"requests": {"cpu": "10m"}}
    for part in ("web", "task", "ee", "rsyslog", "redis", "init_container")
} | {"nodeport_port": NODE_PORT}

# AWX changes these by itself. The activity stream tells of each task pod that comes or goes.
RESTLESS_TABLES = "main_(instance|instancegroup_instances|towerschedulestate|activitystream(_instance)?)"
ROWS = f"""
    select format('select %L, count(*), sum(hashtext(t::text)) from %I t', tablename, tablename)
    from pg_tables where schemaname = 'public' and tablename !~ '^{RESTLESS_TABLES}$' order by 1 \\gexec"""


def digest(secret):
    return hashlib.sha256(secret.encode()).hexdigest()


def rule(start, *, once=False):
    return f"DTSTART:{start:%Y%m%dT%H%M%S}Z RRULE:FREQ=MINUTELY;INTERVAL=1{';COUNT=1' if once else ''}"


class Subject(Instance, ABC):
    """An AWX that runs jobs. They are known by their ids."""

    older: dict  # the spec's fields for each release
    newer: dict
    long_seconds: int  # the least that a long job lasts, and that a copy is watched
    stop_seconds: int  # from the word that ends the long jobs to a moment at which an upgrade has AWX stopped

    @abstractmethod
    def furnish(self):
        """Stores TOKEN in a credential and PASSWORD in a notification."""

    @abstractmethod
    def submit(self, *, is_long=False):
        """A long job runs until `end_long_jobs`."""

    @abstractmethod
    def submit_workflow(self):
        """Of a long job and then a short one."""

    @abstractmethod
    def end_long_jobs(self): ...

    @abstractmethod
    def add_schedule(self, name, rrule, *, enabled=True):
        """Of a short job, with ANSWER saved on it."""

    @abstractmethod
    def enable_schedule(self, name, enabled): ...

    @abstractmethod
    def output(self, job): ...

    @abstractmethod
    def notify(self):
        """The digest of the password with which a notification is sent now."""

    @abstractmethod
    def job_pods(self):
        """Their uids."""

    @property
    def resource(self):
        return Awx(self.node.client, self.namespace, self.name)

    def annotate(self, **values):
        annotations = {f"awx.ansible.com/{key.replace('_', '-')}": value for key, value in values.items()}
        self.resource.patch("AWX", self.name, {"metadata": {"annotations": annotations}})

    def task_pods(self):
        pods = self.node.pods(f"app.kubernetes.io/name={self.name}-task", self.namespace)
        return {pod["metadata"]["name"] for pod in pods}

    def version(self):
        return self.as_admin("/api/v2/ping/")["version"]

    def statuses(self, *jobs):
        return self.sql("".join(f"select status from main_unifiedjob where id = {job};" for job in jobs))

    def wait_until_running(self, count):
        running = "select count(*) from main_unifiedjob where status = 'running' and controller_node <> ''"
        eventually(lambda: self.sql(running) == [str(count)] and len(self.job_pods()) == count, 300, 1)

    def assert_successful(self, *jobs):
        eventually(lambda: not {"pending", "waiting", "running"} & set(self.statuses(*jobs)), 400, 1)
        why = self.sql("select id, name, status, job_explanation from main_unifiedjob where failed")
        assert self.statuses(*jobs) == ["successful"] * len(jobs), why

    def runs_of(self, schedule):
        return self.sql(
            "select j.id from main_unifiedjob j join main_schedule s on s.id = schedule_id"
            f" where s.name = '{schedule}' order by 1"
        )

    def rows(self):
        return self.sql(ROWS)

    def wait_until_started(self):
        """Ready can come before the first answer, since the pods have no probes."""
        self.wait_until_ready(PATIENCE)
        eventually(lambda: self.http("/api/v2/ping/").json(), 300, 1)
        return self


def hold_a_change(awx, change):
    """Makes the change under a long job and a workflow. Returns those, and a job that came too late."""
    jobs = [awx.submit(is_long=True), awx.submit_workflow()]
    awx.wait_until_running(2)
    began, pods = time.monotonic(), awx.task_pods()
    change()
    awx.resource.wait_for("Reconciling", "Draining", saying=f"{jobs[0]} (", timeout=300)
    jobs.append(awx.submit())
    consistently(
        lambda: awx.statuses(*jobs) == ["running", "running", "pending"] and awx.task_pods() == pods,
        duration=max(3, began + awx.long_seconds - time.monotonic()),
        interval=2,
    )
    return jobs


def jobs_outlive_a_change_of_settings(awx):
    before = awx.task_pods()
    setting = {"setting": "MAX_PAGE_SIZE", "value": 321}
    settings = [*awx.get()["spec"].get("extra_settings", []), setting]
    jobs = hold_a_change(awx, lambda: awx.resource.change(extra_settings=settings))
    awx.end_long_jobs()
    awx.wait_until_started().assert_successful(*jobs)
    assert not before & awx.task_pods()
    assert (
        set(awx.sql(f"select controller_node from main_unifiedjob where id = {jobs[-1]}")) == awx.task_pods()
    )


def a_migration_that_fails_halfway_is_undone(awx):
    """The newer release has two more migrations. The first commits, and the second cannot."""
    awx.sql("alter table django_migrations add constraint planted check (name !~ '^0195')")
    rows = awx.rows()
    awx.resource.change(**awx.newer)
    halfway = "select name from django_migrations where name ~ '^0194'"
    eventually(lambda: awx.sql(halfway), PATIENCE, 1)

    message = awx.resource.wait_for("Stalled", "RolledBack", timeout=PATIENCE)
    assert '"planted"' in message
    assert awx.version() == awx.older["image_version"]
    assert not (changed := set(awx.rows()) ^ set(rows)), sorted(changed)
    assert awx.newer.items() <= awx.get()["spec"].items()
    awx.sql("alter table django_migrations drop constraint planted")


def jobs_and_a_schedule_outlive_an_upgrade(awx):
    jobs = hold_a_change(awx, lambda: awx.annotate(retry="1"))
    due = datetime.now(UTC) + timedelta(seconds=awx.stop_seconds)
    awx.add_schedule("late", rule(due, once=True))
    awx.end_long_jobs()
    awx.wait_until_started()
    assert awx.version() == awx.newer["image_version"]

    (late,) = eventually(lambda: awx.runs_of("late"), 120, 1)
    awx.assert_successful(*jobs, late)
    # A task pod that starts after that time drops the run, unless the operator sees to it.
    (pod,) = awx.task_pods()
    assert awx.sql(f"select created > '{due}' from main_instance where hostname = '{pod}'") == ["t"]


def a_copy_is_quiet_until_it_is_released(awx):
    job = awx.submit(is_long=True)
    awx.wait_until_running(1)
    pods = awx.job_pods()
    awx.enable_schedule(EVERY_MINUTE, True)
    awx.backup("original").wait_until_ready(PATIENCE)
    awx.enable_schedule(EVERY_MINUTE, False)

    copy = type(awx)(awx.node, "copy")
    copy.restore("copy", backup_name="original").wait_until_ready(PATIENCE)
    copy.wait_until_started().resource.wait_for("Held", "Copy")
    assert copy.statuses(job) == ["canceled"]
    waiting, runs = copy.submit(), copy.runs_of(EVERY_MINUTE)
    copy.sql(f"update main_schedule set next_run = now() + interval '1 s' where name = '{EVERY_MINUTE}'")
    consistently(
        lambda: copy.statuses(waiting) == ["pending"] and copy.runs_of(EVERY_MINUTE) == runs,
        duration=awx.long_seconds,
        interval=2,
    )

    held = copy.task_pods()
    copy.annotate(hold=None)
    eventually(lambda: not held & copy.task_pods(), PATIENCE, 1)
    copy.wait_until_started().assert_successful(waiting)
    assert digest(TOKEN) in copy.output(waiting)
    assert_the_schedule_runs(copy)
    assert f":{NODE_PORT}/" in awx.url("/") and f":{NODE_PORT}/" not in copy.url("/")
    # AWX deletes the job pods that have its id and belong to no job that it knows to be running.
    install = "select value from conf_setting where key = 'INSTALL_UUID'"
    assert copy.sql(install) != awx.sql(install)
    assert pods <= awx.job_pods()
    copy.resource.delete("AWX", copy.name)
    awx.end_long_jobs()
    awx.assert_successful(job)


def assert_the_schedule_runs(awx):
    earlier = set(awx.runs_of(EVERY_MINUTE))
    awx.enable_schedule(EVERY_MINUTE, True)
    # Saves up to a minute.
    awx.sql(f"update main_schedule set next_run = now() + interval '1 s' where name = '{EVERY_MINUTE}'")
    job = min(eventually(lambda: set(awx.runs_of(EVERY_MINUTE)) - earlier, 180, 1))
    awx.enable_schedule(EVERY_MINUTE, False)
    awx.assert_successful(job)
    assert digest(TOKEN) in awx.output(job) and digest(ANSWER) in awx.output(job)


def every_secret_works_under_a_new_key(awx):
    old, logs = awx.secret("secret-key")["secret_key"], {}

    def is_rotated():
        """A Job's pod is gone soon after its end, so logs are read all along."""
        for pod in awx.node.pods(namespace=awx.namespace):
            name = pod["metadata"]["name"]
            if pod["status"]["phase"] == "Succeeded" and name not in logs:
                logs[name] = awx.kubectl("logs", name, "--all-containers")
        return awx.secret("secret-key")["secret_key"] != old and awx.resource.condition("Ready")

    awx.annotate(rotate_secret_key="1")
    eventually(is_rotated, PATIENCE, 0.3)
    assert_the_schedule_runs(awx.wait_until_started())
    assert awx.notify() == digest(PASSWORD)

    for pod in awx.node.pods(namespace=awx.namespace):
        if pod["status"]["phase"] == "Running" and not pod["metadata"]["name"].startswith("automation-job"):
            logs[pod["metadata"]["name"]] = awx.kubectl("logs", pod["metadata"]["name"], "--all-containers")
    said = "\n".join([*logs.values(), awx.kubectl("events"), json.dumps(awx.get())])
    assert "Re-encrypted" in said
    assert old not in said and awx.secret("secret-key")["secret_key"] not in said


def new_passwords_work(awx):
    def passwords():
        return [awx.secret(suffix)["password"] for suffix in ("admin-password", "postgres-configuration")]

    old, pods = passwords(), awx.task_pods()
    awx.annotate(rotate_admin_password="1", rotate_database_password="1")
    eventually(lambda: not set(old) & set(passwords()) and not pods & awx.task_pods(), PATIENCE, 1)
    awx.wait_until_started()
    assert awx.as_admin("/api/v2/me/")["count"] == 1
    assert awx.http("/api/v2/me/", old[0]).status == 401
    log_in = 'PGPASSWORD=$(cat) psql -h "$(hostname -i)" -U awx -Atc "select 1" awx 2>&1 || true'
    answers = [
        awx.kubectl("exec", "-i", awx.database_pod, "--", "sh", "-c", log_in, stdin=password)
        for password in (old[1], passwords()[1])
    ]
    assert "password authentication failed" in answers[0] and answers[1] == "1\n"
    awx.assert_successful(awx.submit())


def a_backup_under_the_new_key_passes_a_drill(awx):
    awx.backup("proven", precreate_partition_hours=0).wait_until_ready(PATIENCE)
    drill = Drill(awx.node.client, awx.namespace, "trial").create(
        deployment_name=awx.name, backup_name="proven"
    )
    found = drill.wait_until_ready(PATIENCE).status
    assert found["provenTime"] and [str(found["credentials"])] == awx.sql(
        "select count(*) from main_credential"
    )


def a_hold_ends_without_the_operator(awx):
    jobs = [awx.submit(is_long=True)]
    awx.wait_until_running(1)
    pods = awx.task_pods()
    awx.resource.change(task_annotations="story: abandoned")
    awx.resource.wait_for("Reconciling", "Draining", saying=f"{jobs[0]} (", timeout=300)
    awx.kubectl("scale", f"deployment/{MANAGER}", "--replicas=0")
    jobs.append(awx.submit())
    consistently(lambda: awx.statuses(*jobs) == ["running", "pending"], duration=120, interval=5)
    eventually(lambda: awx.statuses(*jobs) == ["running", "successful"], 360, 5)

    awx.kubectl("scale", f"deployment/{MANAGER}", "--replicas=1")
    consistently(lambda: awx.task_pods() == pods, duration=60, interval=2)
    awx.end_long_jobs()
    awx.wait_until_started().assert_successful(*jobs)
    assert not pods & awx.task_pods()


def furnish(awx):
    awx.wait_until_started().furnish()
    awx.add_schedule(EVERY_MINUTE, rule(datetime.now(UTC)), enabled=False)


STORIES = [
    furnish,
    jobs_outlive_a_change_of_settings,
    a_migration_that_fails_halfway_is_undone,
    jobs_and_a_schedule_outlive_an_upgrade,
    a_copy_is_quiet_until_it_is_released,
    every_secret_works_under_a_new_key,
    new_passwords_work,
    a_backup_under_the_new_key_passes_a_drill,
]


def tell(awx, stories):
    for story in stories:
        with step(story.__name__.replace("_", " ")):
            story(awx)
