"""The managed PostgreSQL: its StatefulSet, Service and settings."""

import copy

from awx_operator.core.findings import InvalidSpec
from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import LABEL, POSTGRES_USER_ID, Instance
from awx_operator.manifests.parts import (
    checksum,
    config_volume,
    mount,
    pull_secrets,
    shell,
    variables,
    variables_from_secret,
)
from awx_operator.manifests.pod_templates import shaped

OLDEST_MAJOR = 14
DATA_PATH = "/var/lib/pgsql/data"
_CHECKSUM = "checksum-secret-postgres_configuration"
# On a StatefulSet that still runs upstream's pod: a checksum of the inputs at the take-over.
_ADOPTED = "awx.ansible.com/adopted-pod"


def selector(instance: Instance) -> dict[str, str]:
    database = {f"{LABEL}component": "database", f"{LABEL}instance": instance.names.database_label}
    return instance.selector(instance.names.postgres) | database


def _port(inputs: Inputs) -> int:
    return int(inputs.database.word("port"))


def server_port(instance: Instance, inputs: Inputs) -> int:
    """The Secret's port is the server's only if its host is too, and not a pooler."""
    return _port(inputs) if instance.names.major_at(inputs.database_service) else 5432


def service(instance: Instance, name: str = "") -> Object:
    body = {
        "clusterIP": "None",
        "ports": [{"port": 5432, "protocol": "TCP"}],
        "selector": selector(instance) | {f"{LABEL}part-of": instance.name},
    }
    return manifest(
        "Service", name or instance.names.database, instance.labels | selector(instance), spec=body
    )


def settings(instance: Instance) -> Object | None:
    def quoted(value: str) -> str:
        return value.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n").replace("\r", "\\r")

    lines = [f"{item.setting} = '{quoted(item.value)}'\n" for item in instance.spec.postgres_extra_settings]
    data = {"99-overrides.conf": "".join(lines)}
    return (
        manifest("ConfigMap", instance.names.database_settings, instance.labels, data=data) if lines else None
    )


def stateful_set(instance: Instance, inputs: Inputs, claim_spec: Object, live: Object | None) -> Object:
    """Taking over must not restart the database, so upstream's pod stays until its inputs change."""
    template = _upstream_template(instance, inputs)
    credentials = checksum(
        [inputs.database.data.get(inputs.database.key(key)) for key in ("database", "username", "password")]
    )
    fingerprint = checksum(template, credentials)
    annotations = {}
    if live and not instance.spec.postgres_pod_template and _runs_adopted_pod(live, fingerprint):
        annotations[_ADOPTED] = fingerprint
        _keep_init_script(template, live["spec"]["template"])
    else:
        template = _as_wished(_improved(template, instance, inputs, credentials), instance)
    body = {
        "replicas": 1,
        "serviceName": instance.name,
        "selector": {"matchLabels": selector(instance)},
        "updateStrategy": {"type": "RollingUpdate"},
        "template": template,
        "volumeClaimTemplates": [{"metadata": {"name": instance.names.postgres}, "spec": claim_spec}],
    }
    labels = instance.labels | selector(instance)
    return manifest("StatefulSet", instance.names.database, labels, annotations, spec=body)


def _as_wished(template: Object, instance: Instance) -> Object:
    """A server that does not find its data starts on an empty folder, as if nothing were amiss."""

    def ways_to_the_data(pod: Object) -> list[object]:
        server = pod["spec"]["containers"][0]
        mounts = [item for item in server.get("volumeMounts", []) if item["mountPath"].startswith(DATA_PATH)]
        return [mounts, [item for item in server.get("env", []) if item["name"] == "PGDATA"]]

    wished = shaped(template, instance, "postgres_pod_template")
    if ways_to_the_data(wished) != ways_to_the_data(template):
        problem = (
            f"the server would not find its data; leave PGDATA and the mounts at {DATA_PATH} as they are"
        )
        raise InvalidSpec("postgres_pod_template", problem)
    return wished


def _runs_adopted_pod(live: Object, fingerprint: str) -> bool:
    is_upstreams = _CHECKSUM not in live["spec"]["template"]["metadata"].get("annotations", {})
    return is_upstreams and live["metadata"].get("annotations", {}).get(_ADOPTED, fingerprint) == fingerprint


def _keep_init_script(template: Object, live_template: Object) -> None:
    """Upstream words the same script differently."""
    commands = {item["name"]: item.get("command") for item in live_template["spec"].get("initContainers", [])}
    for container in template["spec"].get("initContainers", []):
        container["command"] = commands.get(container["name"]) or container["command"]


def _improved(upstream: Object, instance: Instance, inputs: Inputs, credentials: str) -> Object:
    template = copy.deepcopy(upstream)
    # The image sets the role's password at each start, so a new password needs a restart.
    template["metadata"].setdefault("annotations", {})[_CHECKSUM] = credentials
    # The server that initialises a new volume does not listen on TCP.
    template["spec"]["containers"][0]["readinessProbe"] = {
        "tcpSocket": {"port": server_port(instance, inputs)},
        "periodSeconds": 3,
    }
    if instance.volume_group is not None and not instance.openshift:  # which assigns a group itself
        template["spec"]["securityContext"] = {
            "fsGroup": instance.volume_group,
            "fsGroupChangePolicy": "OnRootMismatch",
        }
    return template


def _upstream_template(instance: Instance, inputs: Inputs) -> Object:
    """Equal to upstream's down to the order of lists, since any difference restarts the pod."""
    spec = instance.spec
    mounts = [
        mount(instance.names.postgres, DATA_PATH) | {"subPath": "data"},
        *spec.postgres_extra_volume_mounts,
    ]
    image = {"image": instance.images.postgres, "imagePullPolicy": spec.image_pull_policy}
    server = present(
        name="postgres",
        **image,
        command=["run-postgresql"] if spec.postgres_extra_args else [],
        args=spec.postgres_extra_args,
        env=_variables(inputs),
        ports=[{"name": instance.names.postgres, "containerPort": _port(inputs), "protocol": "TCP"}],
        resources=spec.postgres_resource_requirements.manifest(),
        securityContext=spec.postgres_security_context_settings,
        volumeMounts=list(mounts),
    )
    volumes, annotations = list(spec.postgres_extra_volumes), dict(spec.postgres_annotations)
    if overrides := settings(instance):
        volumes.append(config_volume("pg-overrides", instance.names.database_settings))
        server["volumeMounts"].append(mount("pg-overrides", "/opt/app-root/src/postgresql-cfg"))
        annotations["checksum-postgres_extra_settings"] = checksum(overrides["data"])
    prepare = present(
        name="init",
        **image,
        command=shell(
            spec.postgres_init_container_commands
            or f"chown {POSTGRES_USER_ID}:0 {DATA_PATH} && chmod 700 {DATA_PATH}"
        ),
        resources=(
            spec.postgres_init_container_resource_requirements or spec.postgres_resource_requirements
        ).manifest(),
        securityContext={"runAsUser": 0},
        volumeMounts=mounts,
    )
    labels = instance.copied_labels | instance.member_labels | selector(instance)
    return {
        "metadata": present(labels=labels, annotations=annotations),
        "spec": present(
            initContainers=[prepare] if spec.postgres_data_volume_init and not instance.openshift else [],
            containers=[server],
            volumes=volumes,
            imagePullSecrets=pull_secrets(instance.pull_secrets),
            priorityClassName=spec.postgres_priority_class,
            nodeSelector=spec.postgres_selector,
            tolerations=spec.postgres_tolerations,
        ),
    }


def _variables(inputs: Inputs) -> list[Object]:
    """For both families of images: sclorg's, then Docker's."""
    name, old, database = inputs.database.name, inputs.old_database, inputs.database.key("database")
    return [
        *variables_from_secret(
            name, POSTGRESQL_DATABASE=database, POSTGRESQL_USER="username", POSTGRESQL_PASSWORD="password"
        ),
        *variables_from_secret(
            name, POSTGRES_DB=database, POSTGRES_USER="username", POSTGRES_PASSWORD="password"
        ),
        *variables(
            PGDATA=f"{DATA_PATH}/userdata",
            POSTGRES_INITDB_ARGS="--auth-host=scram-sha-256",
            POSTGRES_HOST_AUTH_METHOD="scram-sha-256",
        ),
        *(variables_from_secret(old.name, PGPASSWORD_OLD="password") if old else []),
    ]
