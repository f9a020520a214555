"""AWX's scheduler, task manager and workflow manager, with its locks. A job only lets its time pass.

A real database's own jobs and schedules are left alone.
"""

import hashlib
import json
import re
import zlib
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from awx.main import encryption
from awx.main.models import (
    Credential,
    CredentialType,
    Instance,
    Notification,
    NotificationTemplate,
    Schedule,
    TowerScheduleState,
    UnifiedJob,
)

HOST = settings.CLUSTER_HOST_ID
MINUTE = timedelta(minutes=1)
MARK = "stand-in"
JOBS = UnifiedJob.objects.filter(job_env__has_any_keys=["seconds", "steps"]).order_by("pk")
RUNNING = JOBS.filter(status="running")
SCHEDULES = Schedule.objects.filter(description=MARK)


def submit(schedule=None, **plan):
    return UnifiedJob.objects.create(name=MARK, schedule=schedule, job_env=plan)


def add_schedule(name, rrule, answer, enabled):
    """`rrule` is taken for every minute, or with COUNT=1 for once. `answer` is a survey's password."""
    survey = json.dumps({"answer": encryption.encrypt(answer, None, "value")})
    schedule = Schedule(name=name, description=MARK, rrule=rrule, extra_data=survey, enabled=enabled)
    schedule.next_run = next_run(schedule)
    schedule.save()
    return schedule


def add_secrets(token, password):
    """A credential that every job uses, and a notification that it sends."""
    machine = CredentialType.objects.get(name="Machine")
    Credential.objects.create(name=MARK, credential_type=machine).store(password=token)
    template = NotificationTemplate.objects.create(name=MARK)
    stored = encryption.encrypt(password, template.pk, "notification_configuration")
    template.notification_configuration = {"password": stored}
    template.save()
    return template


def next_run(schedule):
    if not schedule.enabled:
        return None
    first = datetime.strptime(re.search(r"\d{8}T\d{6}", schedule.rrule)[0], "%Y%m%dT%H%M%S").replace(
        tzinfo=UTC
    )
    passed = max(0, (timezone.now() - first) // MINUTE + 1)
    return None if passed and "COUNT=1" in schedule.rrule else first + passed * MINUTE


def move_on(schedules):
    for schedule in schedules:
        SCHEDULES.filter(pk=schedule.pk).update(next_run=next_run(schedule))


def end(jobs, status, **more):
    jobs.update(status=status, failed=status != "successful", finished=timezone.now(), **more)


def start_up():
    """As in AWX, a run that is due is dropped here."""
    move_on(SCHEDULES.all())
    end(RUNNING.filter(controller_node=HOST), "failed", job_explanation="The dispatcher was restarted.")


def shut_down():
    end(RUNNING.filter(controller_node=HOST), "failed", job_explanation="Its task pod was stopped.")
    Instance.objects.filter(hostname=HOST).update(node_state="unavailable", capacity=0)


def take_turn():
    if "tower_scheduler" in settings.CELERYBEAT_SCHEDULE:
        unless_locked("awx_periodic_scheduler_lock", launch_due)
    unless_locked("workflow_manager_lock", advance_workflows)
    unless_locked("task_manager_lock", start_pending)
    for job in RUNNING.filter(controller_node=HOST):
        if (timezone.now() - job.started).total_seconds() >= job.job_env["seconds"]:
            finish(job)


def unless_locked(name, work):
    number = int.from_bytes(zlib.crc32(name.encode()).to_bytes(4), signed=True)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("select pg_try_advisory_xact_lock(%s::bigint)", [number])
        if cursor.fetchone()[0]:
            work()


def launch_due():
    if not SCHEDULES.exists():
        return
    state, now = TowerScheduleState.objects.get_or_create(pk=1)[0], timezone.now()
    due = list(SCHEDULES.filter(enabled=True, next_run__lte=now))
    for schedule in due:
        if schedule.next_run > state.schedule_last_run:
            submit(schedule, seconds=0)
    move_on(due)
    TowerScheduleState.objects.update(schedule_last_run=now)


def advance_workflows():
    for workflow in RUNNING.filter(job_env__has_key="steps"):
        steps, this = workflow.job_env["steps"], JOBS.filter(pk=workflow.pk)
        begun = list(JOBS.filter(job_env__workflow=workflow.pk))
        if begun and not begun[-1].finished:
            continue
        if begun and begun[-1].failed:
            end(this, "failed")
        elif len(begun) == len(steps):
            end(this, "successful")
        else:
            submit(seconds=steps[len(begun)], workflow=workflow.pk)


def start_pending():
    alive = Q(controller_node="") | Q(controller_node__in=Instance.objects.values("hostname"))
    end(RUNNING.exclude(alive), "failed", job_explanation="Its task pod is gone.")
    for job in JOBS.filter(status="pending")[: settings.START_TASK_LIMIT]:
        controller = "" if "steps" in job.job_env else HOST
        JOBS.filter(pk=job.pk).update(status="running", started=timezone.now(), controller_node=controller)


def digest(secret):
    return hashlib.sha256(secret.encode()).hexdigest()


def finish(job):
    """Its output and its notification have the digests of the secrets that it could open."""
    used = [credential.get_input("password") for credential in Credential.objects.filter(name=MARK)]
    if job.schedule:
        used.append(encryption.decrypt(json.loads(job.schedule.extra_data)["answer"], None, "value"))
    for template in NotificationTemplate.objects.filter(name=MARK):
        stored = template.notification_configuration["password"]
        password = encryption.decrypt(stored, template.pk, "notification_configuration")
        Notification.objects.create(status="successful", subject=digest(password))
    end(JOBS.filter(pk=job.pk), "successful", result_stdout_text=" ".join(map(digest, used)))
