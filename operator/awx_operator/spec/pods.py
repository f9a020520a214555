"""AWX fields: the web and task pods."""

from typing import Annotated, Literal

from awx_operator.core.objects import Object
from awx_operator.spec.base import Count, Inert, Model, Stored
from awx_operator.spec.embedded_yaml import YamlList, YamlMap, YamlMounts, YamlNamedList
from awx_operator.spec.values import ObjectName, Quantity, Resources, requests


class Placement(Model):
    node_selector: YamlMap = {}
    """Labels that a pod's node must have."""
    tolerations: YamlList = []
    """Taints that the pods accept."""
    topology_spread_constraints: YamlList = []
    """How pods are spread over nodes or zones."""
    affinity: Object = {}
    """The pods' affinity and anti-affinity."""


class Scheduling(Placement):
    """Replicas and scheduling"""

    replicas: Stored[Count] = 1
    """The number of web pods, and of task pods."""
    web_replicas: Count | None = None
    """Replaces `replicas` for web pods."""
    task_replicas: Count | None = None
    """Replaces `replicas` for task pods."""
    web_manage_replicas: Stored[bool] = True
    """False leaves the number of web pods to an autoscaler."""
    task_manage_replicas: Stored[bool] = True
    """False leaves the number of task pods to an autoscaler."""
    web_node_selector: YamlMap = {}
    """Replaces `node_selector` for web pods."""
    task_node_selector: YamlMap = {}
    """Replaces `node_selector` for task pods."""
    web_tolerations: YamlList = []
    """Replaces `tolerations` for web pods."""
    task_tolerations: YamlList = []
    """Replaces `tolerations` for task pods."""
    web_topology_spread_constraints: YamlList = []
    """Replaces `topology_spread_constraints` for web pods."""
    task_topology_spread_constraints: YamlList = []
    """Replaces `topology_spread_constraints` for task pods."""
    web_affinity: Object = {}
    """Replaces `affinity` for web pods."""
    task_affinity: Object = {}
    """Replaces `affinity` for task pods."""
    control_plane_priority_class: str = ""
    """The priority class of web pods, task pods and Jobs."""


class HostAlias(Model):
    ip: str
    """The address."""
    hostnames: list[str] = []
    """Names that resolve to it."""


class Pods(Model):
    """Pods and containers"""

    annotations: YamlMap = {}
    """Annotations of web and task pods."""
    web_annotations: YamlMap = {}
    """Replaces `annotations` for web pods."""
    task_annotations: YamlMap = {}
    """Replaces `annotations` for task pods."""
    service_account_annotations: YamlMap = {}
    """Annotations of the pods' service account."""
    host_aliases: list[HostAlias] = []
    """Entries for the pods' `/etc/hosts`."""
    security_context_settings: Object = {}
    """The security context of every pod but the database's. Beside `runAsNonRoot: true`,
    `allowPrivilegeEscalation` and `capabilities` are put on each container."""
    task_privileged: Stored[bool] = False
    """Run the task container privileged."""
    redis_capabilities: list[str] = []
    """Capabilities added to the redis containers."""
    termination_grace_period_seconds: Count | None = None
    """How long a stopping task pod waits for its running jobs."""
    web_command: list[str] = []
    """Replaces the entry point of the web container."""
    task_command: list[str] = []
    """Replaces the entry point of the task container."""
    rsyslog_command: list[str] = []
    """Replaces the entry point of the rsyslog container."""
    web_args: list[str] = ["/usr/bin/launch_awx_web.sh"]
    """Arguments of the web container."""
    task_args: list[str] = ["/usr/bin/launch_awx_task.sh"]
    """Arguments of the task container."""
    rsyslog_args: list[str] = ["/usr/bin/launch_awx_rsyslog.sh"]
    """Arguments of the rsyslog container."""
    web_extra_env: YamlNamedList = []
    """More variables for the web container."""
    task_extra_env: YamlNamedList = []
    """More variables for the task container."""
    ee_extra_env: YamlNamedList = []
    """More variables for the receptor container."""
    rsyslog_extra_env: YamlNamedList = []
    """More variables for the rsyslog container."""
    extra_volumes: YamlNamedList = []
    """More volumes for web and task pods."""
    web_extra_volume_mounts: YamlMounts = []
    """More mounts for the web container."""
    task_extra_volume_mounts: YamlMounts = []
    """More mounts for the task container."""
    ee_extra_volume_mounts: YamlMounts = []
    """More mounts for the receptor container."""
    rsyslog_extra_volume_mounts: YamlMounts = []
    """More mounts for the rsyslog container."""
    init_container_extra_commands: str = ""
    """Shell commands run before each web and task pod starts."""
    init_container_extra_volume_mounts: YamlMounts = []
    """Mounts for those commands."""
    web_resource_requirements: Resources = requests("100m", "128Mi")
    """Requests and limits of the web container."""
    task_resource_requirements: Resources = requests("100m", "128Mi")
    """Requests and limits of the task container. AWX derives its capacity from the limits; Jobs get them
    too."""
    ee_resource_requirements: Resources = requests("100m", "64Mi")
    """Requests and limits of the receptor container."""
    rsyslog_resource_requirements: Resources = requests("100m", "128Mi")
    """Requests and limits of the rsyslog container."""
    redis_resource_requirements: Resources = requests("50m", "64Mi")
    """Requests and limits of the redis container."""
    init_container_resource_requirements: Resources = requests("100m", "128Mi")
    """Requests and limits of the init containers."""


class Probes(Model):
    """Probes"""

    web_liveness_period: Stored[Count] = 0
    """Seconds between liveness probes of the web container; 0 means no probe."""
    web_liveness_initial_delay: Stored[Count] = 5
    """Seconds before the first web liveness probe."""
    web_liveness_failure_threshold: Stored[Count] = 3
    """Failed web liveness probes in a row that count as a failure."""
    web_liveness_timeout: Stored[Count] = 1
    """Seconds that one web liveness probe may take. It always gets at least 10."""
    web_readiness_period: Stored[Count] = 0
    """Seconds between readiness probes of the web container; 0 means no probe."""
    web_readiness_initial_delay: Stored[Count] = 20
    """Seconds before the first web readiness probe."""
    web_readiness_failure_threshold: Stored[Count] = 3
    """Failed web readiness probes in a row that count as a failure."""
    web_readiness_timeout: Stored[Count] = 1
    """Seconds that one web readiness probe may take."""
    task_liveness_period: Stored[Count] = 0
    """Seconds between liveness probes of the task container; 0 means no probe."""
    task_liveness_initial_delay: Stored[Count] = 5
    """Seconds before the first task liveness probe."""
    task_liveness_failure_threshold: Stored[Count] = 3
    """Failed task liveness probes in a row that count as a failure."""
    task_liveness_timeout: Stored[Count] = 1
    """Seconds that one task liveness probe may take. It always gets at least 10."""
    task_readiness_period: Stored[Count] = 0
    """Seconds between readiness probes of the task container; 0 means no probe."""
    task_readiness_initial_delay: Stored[Count] = 20
    """Seconds before the first task readiness probe."""
    task_readiness_failure_threshold: Stored[Count] = 3
    """Failed task readiness probes in a row that count as a failure."""
    task_readiness_timeout: Stored[Count] = 1
    """Seconds that one task readiness probe may take."""


class Projects(Model):
    """Projects volume"""

    projects_persistence: Stored[bool] = False
    """Keep `/var/lib/awx/projects` on a claim shared by web and task pods."""
    projects_existing_claim: ObjectName = ""
    """Use this claim. Default: `NAME-projects-claim`, which stays when this resource is deleted."""
    projects_storage_size: Stored[Quantity] = "8Gi"
    """The size of the claim that the operator makes. It can grow."""
    projects_storage_access_mode: Stored[str] = "ReadWriteMany"
    """That claim's access mode."""
    projects_storage_class: str = ""
    """That claim's storage class."""
    projects_use_existing_claim: Annotated[
        Literal["_Yes_", "_No_"] | None, Inert("it only steers a console form", warn=False)
    ] = None
    """Whether a form shows `projects_existing_claim`."""
