"""The Job that holds AWX's jobs during a change. See scripts/hold_jobs.py."""

from collections.abc import Mapping

from awx_operator.core.objects import Object, present
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.jobs import PURPOSE_LABEL, SCRATCH, for_maintenance, job_manifest, modest
from awx_operator.manifests.parts import SCRIPTS, checksum, empty_volume, unexpanded, variables
from awx_operator.spec.values import Resources

GUARD = "hold-jobs"
AWX_PYTHON = "/var/lib/awx/venv/awx/bin/python"
CREDENTIALS = "/etc/tower/conf.d/credentials.py"
_UNNEEDED_PATHS = ("/etc/tower/", "/etc/receptor", "/var/run/", "/var/lib/pre-stop", "/var/lib/awx/projects")
_OF_CONTAINER = ("image", "imagePullPolicy", "envFrom", "securityContext")
_OF_POD = (
    "serviceAccountName",
    "imagePullSecrets",
    "priorityClassName",
    "nodeSelector",
    "tolerations",
    "hostAliases",
    "securityContext",
)


def guard_job(
    instance: Instance, model: Object, annotations: Mapping[str, str], since: int, patient_until: int
) -> Object:
    """`model` is the spec of a task pod. Made from one that works, the Job does whatever the AWX's says."""
    task = next(item for item in model["containers"] if item["name"] == instance.names.task)
    # A second pod may not be able to attach a claim.
    volumes = {
        item["name"]: item
        for item in model.get("volumes", [])
        if not item.keys() & {"persistentVolumeClaim", "ephemeral"}
    }
    mounts = [
        item
        for item in task.get("volumeMounts", [])
        if item["name"] in volumes
        and (item["mountPath"] == CREDENTIALS or not item["mountPath"].startswith(_UNNEEDED_PATHS))
    ]
    own = variables(
        CREDENTIALS=CREDENTIALS,
        MARKERS=SCRATCH["mountPath"],
        SINCE=str(since),
        PATIENT_UNTIL=str(patient_until),
    )
    container = {key: task[key] for key in _OF_CONTAINER if key in task} | present(
        name=GUARD,
        command=[AWX_PYTHON, "-c", unexpanded(SCRIPTS["hold_jobs.py"])],
        env=[*task.get("env", []), *own],
        resources=modest(Resources.model_validate(task.get("resources") or {})).manifest(),
        volumeMounts=[*mounts, SCRATCH],
        startupProbe=_has_marker("holding") | {"failureThreshold": 2**30},
        readinessProbe=_has_marker("drained") | {"failureThreshold": 1},
        terminationMessagePolicy="FallbackToLogsOnError",
    )
    before = [item for item in model.get("initContainers", []) if item["name"] == "init-bundle-ca-trust"]
    mounted = {item["name"] for part in (*before, container) for item in part.get("volumeMounts", [])}
    pod = {key: model[key] for key in _OF_POD if key in model} | present(
        restartPolicy="Never",
        automountServiceAccountToken=False,
        terminationGracePeriodSeconds=10,
        affinity=present(nodeAffinity=model.get("affinity", {}).get("nodeAffinity")),
        initContainers=before,
        containers=[container],
        volumes=[*(item for name, item in volumes.items() if name in mounted), empty_volume(SCRATCH["name"])],
    )
    users_annotations = {
        key: value
        for key, value in annotations.items()
        if not key.startswith(("checksum-", "kubectl.kubernetes.io/"))
    }
    labels = instance.labels | {PURPOSE_LABEL: GUARD}
    job = job_manifest(instance.names.short(GUARD), labels, pod, users_annotations, checksum(pod))
    # A second pod would hide that jobs were free to start in between.
    job["spec"]["backoffLimit"] = 0
    return for_maintenance(job, instance)


def _has_marker(name: str) -> Object:
    command = ["/bin/sh", "-c", f"test -e {SCRATCH['mountPath']}/{name}"]
    return {"exec": {"command": command}, "periodSeconds": 1, "timeoutSeconds": 10}
