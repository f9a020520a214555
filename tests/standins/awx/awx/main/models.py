"""Some of AWX's tables, with every column that the real ones require, so a restored real database works.

Those from `Setting` on have fewer. On a real database they can be read and updated, but not added to.
"""

from django.contrib.auth.models import User
from django.db import models

from awx.main import encryption

__all__ = [
    "Credential",
    "CredentialType",
    "ExecutionEnvironment",
    "Instance",
    "InstanceGroup",
    "InstanceLink",
    "Organization",
    "ReceptorAddress",
    "User",
]


class Dated(models.Model):
    created = models.DateTimeField(auto_now_add=True)
    modified = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True


class Named(Dated):
    name = models.CharField(max_length=512, unique=True)
    description = models.TextField()

    class Meta:
        abstract = True


class Organization(Named):
    max_hosts = models.IntegerField(default=0)


class CredentialType(Named):
    kind = models.CharField(max_length=32)
    managed = models.BooleanField(default=True)
    inputs = models.JSONField(default=dict)
    injectors = models.JSONField(default=dict)


class Credential(Named):
    credential_type = models.ForeignKey(CredentialType, models.CASCADE)
    managed = models.BooleanField(default=False)
    inputs = models.JSONField(default=dict)

    def get_input(self, field):
        value = self.inputs.get(field)
        return encryption.decrypt(value, self.pk, field) if field == "password" and value else value

    def store(self, *, password, **plain):
        self.inputs = {"password": encryption.encrypt(password, self.pk, "password"), **plain}
        self.save()


class ExecutionEnvironment(Named):
    image = models.CharField(max_length=1024)
    managed = models.BooleanField(default=False)
    pull = models.CharField(max_length=16)
    credential = models.ForeignKey(Credential, models.SET_NULL, null=True)


class Instance(Dated):
    hostname = models.CharField(max_length=250, unique=True)
    uuid = models.CharField(max_length=40)
    ip_address = models.CharField(max_length=50)
    version = models.CharField(max_length=120)
    node_type = models.CharField(max_length=16)
    node_state = models.CharField(max_length=16)
    last_seen = models.DateTimeField(null=True)
    errors = models.TextField()
    enabled = models.BooleanField(default=True)
    managed = models.BooleanField(default=True)
    managed_by_policy = models.BooleanField(default=True)
    capacity = models.IntegerField(default=0)
    capacity_adjustment = models.DecimalField(max_digits=3, decimal_places=2, default=1)
    cpu = models.DecimalField(max_digits=4, decimal_places=1, default=0)
    cpu_capacity = models.IntegerField(default=0)
    memory = models.BigIntegerField(default=0)
    mem_capacity = models.IntegerField(default=0)


class InstanceGroup(Dated):
    name = models.CharField(max_length=250, unique=True)
    is_container_group = models.BooleanField(default=False)
    pod_spec_override = models.TextField()
    policy_instance_list = models.JSONField(default=list)
    policy_instance_minimum = models.IntegerField(default=0)
    policy_instance_percentage = models.IntegerField(default=0)
    max_concurrent_jobs = models.IntegerField(default=0)
    max_forks = models.IntegerField(default=0)


class ReceptorAddress(models.Model):
    instance = models.ForeignKey(Instance, models.CASCADE, related_name="receptor_addresses")
    address = models.CharField(max_length=255, unique=True)
    port = models.IntegerField()
    protocol = models.CharField(max_length=10)
    websocket_path = models.CharField(max_length=255)
    canonical = models.BooleanField()
    is_internal = models.BooleanField()
    peers_from_control_nodes = models.BooleanField()


class InstanceLink(models.Model):
    source = models.ForeignKey(Instance, models.CASCADE)
    target = models.ForeignKey(ReceptorAddress, models.CASCADE)
    link_state = models.CharField(max_length=16, default="adding")

    class Meta:
        unique_together = ("source", "target")


class Setting(Dated):
    key = models.CharField(max_length=255)
    value = models.JSONField(null=True)

    class Meta:
        db_table = "conf_setting"


class TowerScheduleState(models.Model):
    schedule_last_run = models.DateTimeField(auto_now_add=True)


class Schedule(Named):
    enabled = models.BooleanField(default=True)
    rrule = models.TextField()
    next_run = models.DateTimeField(null=True)
    extra_data = models.TextField(default="{}")


class UnifiedJob(Dated):
    name = models.CharField(max_length=512)
    status = models.CharField(max_length=20, default="pending")
    schedule = models.ForeignKey(Schedule, models.SET_NULL, null=True)
    controller_node = models.TextField()
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)
    failed = models.BooleanField(default=False)
    cancel_flag = models.BooleanField(default=False)
    job_explanation = models.TextField()
    emitted_events = models.IntegerField(default=0)
    host_status_counts = models.JSONField(null=True)
    result_stdout_text = models.TextField(null=True)
    # Not as in AWX: a job's `seconds`, a workflow's `steps`, and the `workflow` that a job is a step of.
    job_env = models.JSONField(default=dict)


class NotificationTemplate(Named):
    notification_configuration = models.JSONField(default=dict)


class Notification(Dated):
    status = models.CharField(max_length=20)
    subject = models.TextField()
