"""The two kinds of AWX that the stories are told of."""

import os

from node.external_database import LOGIN, ExternalDatabase
from node.real_awx import AWX_IMAGE, TEMPLATE, WEBHOOK_URL, RealAwx, serve_playbook
from node.stories import ANSWER, PASSWORD, SPEC, TOKEN, Subject
from support.waiting import eventually

OLDER_IMAGE = os.environ.get("AWX_OLDER_IMAGE", "")
OLDER_DUMP = os.environ.get("AWX_OLDER_DUMP", "")
FOR_EVER = 10**6


def release(image):
    name, _, version = image.rpartition(":")
    return {"image": name, "image_version": version}


class StandIn(Subject):
    """Its jobs, workflows, schedules and notifications are simulated, and a job has no pod."""

    api = "/api/standin"
    older, newer = release("quay.io/ansible/awx:24.5.0"), release("quay.io/ansible/awx:24.6.1")
    long_seconds, stop_seconds = 4, 12

    def install(self):
        self.node.lab.add_awx_standin(self.older["image_version"])
        quick = [{"setting": "STANDIN_MIGRATION_SECONDS", "value": 0}]
        return self.apply(**SPEC, **self.older, extra_settings=quick)

    def furnish(self):
        self.create("secrets", token=TOKEN, password=PASSWORD)

    def submit(self, *, is_long=False):
        return self.create("jobs", seconds=FOR_EVER if is_long else 0)

    def submit_workflow(self):
        return self.create("jobs", steps=[FOR_EVER, 0])

    def end_long_jobs(self):
        self.sql(
            """update main_unifiedjob set job_env = job_env || '{"seconds": 0}' where job_env ? 'seconds'"""
        )

    def add_schedule(self, name, rrule, *, enabled=True):
        self.create("schedules", name=name, rrule=rrule, answer=ANSWER, enabled=enabled)

    def enable_schedule(self, name, enabled):
        self.sql(f"update main_schedule set enabled = {enabled} where name = '{name}'")

    def output(self, job):
        return self.sql(f"select result_stdout_text from main_unifiedjob where id = {job}")[0]

    def notify(self):
        self.assert_successful(self.submit())
        return self.sql("select subject from main_notification order by id")[-1]

    def job_pods(self):
        return set(
            self.sql("select id from main_unifiedjob where status = 'running' and job_env ? 'seconds'")
        )


class Real(Subject, RealAwx):
    older, newer = release(OLDER_IMAGE), release(AWX_IMAGE)
    long_seconds, stop_seconds = 300, 40

    def install(self):
        """A dump of an empty database that the older release has migrated saves minutes."""
        old = {}
        if OLDER_DUMP:
            ExternalDatabase(self.node).load(OLDER_DUMP)
            self.resource.put_secret("migrated", LOGIN)
            old = {"old_postgres_configuration_secret": "migrated"}
        self.resource.create(service_type="nodeport", **SPEC, **self.older, **old)
        self.wait_until_ready().resource.change(old_postgres_configuration_secret=None)
        return self

    def wait_until_started(self):
        return super().wait_until_started().wait_for_capacity()

    def furnish(self):
        self.add_template(serve_playbook(self.node), TOKEN)
        question = {"question_name": "Answer", "variable": "answer", "type": "password", "required": False}
        survey = {"name": "", "description": "", "spec": [question]}
        self.request("POST", f"{self._template}/survey_spec/", survey)
        options = dict.fromkeys(["survey_enabled", "allow_simultaneous", "ask_variables_on_launch"], True)
        self.request("PATCH", f"{self._template}/", options)

        named = {"name": TEMPLATE, "organization": self.id_of("organizations", name="Default")}
        webhook = {"url": WEBHOOK_URL, "username": "awx", "password": PASSWORD, "headers": {}}
        self.create(
            "notification_templates", notification_type="webhook", notification_configuration=webhook, **named
        )
        nodes = f"workflow_job_templates/{self.create('workflow_job_templates', **named)}/workflow_nodes"
        template = self.id_of("job_templates", name=TEMPLATE)
        first = self.create(nodes, unified_job_template=template, extra_data={"is_long": True})
        second = self.create(nodes, unified_job_template=template)
        self.request("POST", f"workflow_job_template_nodes/{first}/success_nodes/", {"id": second})

    def submit(self, *, is_long=False):
        return self.create(f"{self._template}/launch", extra_vars={"is_long": True} if is_long else {})

    def submit_workflow(self):
        workflow = self.id_of("workflow_job_templates", name=TEMPLATE)
        return self.create(f"workflow_job_templates/{workflow}/launch")

    def end_long_jobs(self):
        for pod in self._job_pods():
            self.kubectl("exec", pod["metadata"]["name"], "--", "touch", "/tmp/end")

    def add_schedule(self, name, rrule, *, enabled=True):
        fields = {"name": name, "rrule": rrule, "enabled": enabled, "extra_data": {"answer": ANSWER}}
        self.create(f"{self._template}/schedules", **fields)

    def enable_schedule(self, name, enabled):
        self.request("PATCH", f"schedules/{self.id_of('schedules', name=name)}/", {"enabled": enabled})

    def output(self, job):
        return self.wait_for_success(f"jobs/{job}")

    def notify(self):
        def digests():
            return [
                line for line in self.node.kubectl("logs", "git", namespace="git").split() if len(line) == 64
            ]

        earlier = len(digests())
        self.create(f"notification_templates/{self.id_of('notification_templates', name=TEMPLATE)}/test")
        return eventually(lambda: digests()[earlier:], 120, 1)[0]

    def job_pods(self):
        return {pod["metadata"]["uid"] for pod in self._job_pods()}

    def _job_pods(self):
        pods = self.node.pods("ansible-awx-job-id", self.namespace)
        return [pod for pod in pods if pod["status"]["phase"] == "Running"]

    @property
    def _template(self):
        return f"job_templates/{self.id_of('job_templates', name=TEMPLATE)}"
