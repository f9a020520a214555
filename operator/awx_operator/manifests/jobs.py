"""The Jobs that work on AWX's database. Each can run twice, and none has a secret in its arguments."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import Instance, image_tag
from awx_operator.manifests.parts import (
    SCRIPTS,
    checksum,
    empty_volume,
    mount,
    secret_volume,
    shell,
    shortened,
    unexpanded,
    variables,
    variables_from_secret,
)
from awx_operator.manifests.pod_templates import shaped
from awx_operator.manifests.pods import CREDENTIAL_FILES, PodParts
from awx_operator.manifests.postgres import server_port
from awx_operator.manifests.settings import connection_options, credential_files, settings_file
from awx_operator.spec.values import Resources, amount

PURPOSE_LABEL = "awx.ansible.com/job"
INPUTS_ANNOTATION = "awx.ansible.com/inputs"
# Only work whose length does not grow with the database gets a deadline.
_SHORT_WORK_SECONDS = 1800
_CONNECTION_KEYS = {
    "PGHOST": "host",
    "PGPORT": "port",
    "PGDATABASE": "database",
    "PGUSER": "username",
    "PGPASSWORD": "password",
}
# With this exit code a script says that another pod would fare no better.
_REFUSED = 65
_USUAL_BUNDLE = "/etc/pki/tls/certs/ca-bundle.crt"
SCRATCH = mount("operator-scratch", "/scratch")
REENCRYPTION = "reencrypt"
SETTLING = ("undo-restore", "finish-restore")


@dataclass(frozen=True)
class Jobs(PodParts):
    def migration(self, *, needs_unused_database: bool = False) -> Object:
        version = re.sub(
            r"[^a-z0-9]+",
            lambda gap: "." if gap[0] == "." else "-",
            image_tag(self.instance.images.awx).lower(),
        )
        name = shortened(self.instance.name, f"-migration-{version[:30]}".rstrip(".-"))
        env = variables(NEW_KEY_SECRET=self.inputs.secret_key.name) if needs_unused_database else []
        job = self._job(name, "migration", self.manage_container("migration-job", "migrate.sh", env))
        # Should upstream take the instance back, it fails on a Job of this name that is not its own.
        job["spec"]["ttlSecondsAfterFinished"] = 3600
        return job

    def initialisation(self, *, create_admin: bool, set_password: bool = False) -> Object:
        spec, inputs = self.instance.spec, self.inputs
        env = variables(PRELOAD_DATA=str(spec.create_preload_data).lower())
        if create_admin:
            env += variables(ADMIN_USER=spec.admin_user, ADMIN_EMAIL=spec.admin_email)
            env += variables_from_secret(inputs.admin.name, DJANGO_SUPERUSER_PASSWORD="password")
        if set_password:
            env += variables(PASSWORD_OF=spec.admin_user)
            env += variables_from_secret(inputs.admin.name, NEW_PASSWORD="password")
        if registry := inputs.registry:
            env += variables_from_secret(
                registry.name, REGISTRY_URL="url", REGISTRY_USERNAME="username", REGISTRY_PASSWORD="password"
            )
            verify = registry.word("ssl_verify").lower() not in ("false", "no", "off", "0", "n", "f")
            env += variables(REGISTRY_VERIFY_SSL=str(verify).lower())
        container = self.manage_container("initialise", "initialise.sh", env)
        return self.short_job(
            self.instance.names.short("initialise"), "initialise", container, self.instance.versioned_labels
        )

    def reencryption(self) -> Object:
        """From the key that AWX's settings give it to the one in Secret NAME-next-key."""
        names = self.instance.names
        key = secret_volume("operator-next-key", names.next_key)
        container = self.manage_container(REENCRYPTION, "reencrypt.py")
        container["volumeMounts"].append(mount(key["name"], "/next-key"))
        return self._job(
            names.short(REENCRYPTION), REENCRYPTION, container, volumes=[*self._usual_volumes, key]
        )

    def copy(self, old: Secret, old_major: int = 0) -> Object:
        env = [
            *_connection_from(old, prefix="OLD_"),
            *variables(
                OLD_PGSSLMODE=old.word("sslmode", "prefer"),
                COMPARE_EVERY_TABLE="false",
                IF_NOT_EMPTY="To keep them, remove the old database's Secret and any field that names it",
            ),
        ]
        dump_options = shlex.split(self.instance.spec.pg_dump_suffix)
        image = self.instance.client_image(old_major)
        return self._database_job("copy", "copy-database", "copy-database.sh", env, dump_options, image)

    def upgrade(self, older: str) -> Object:
        """Both servers have the one Secret's login. `older` is the old one's StatefulSet and Service."""
        names = self.instance.names
        if_not_empty = (
            f"To go on with the new database as it is, set `upgrade` to `copied` in ConfigMap {names.state}; "
            f"to copy anew, delete claim {names.database_claim} and StatefulSet {names.database}"
        )
        return self._between_servers(older, names.database, 5432, IF_NOT_EMPTY=if_not_empty)

    def move(self, target: Instance, attempt: str) -> Object:
        """With the old server's programs. The new image may be of an earlier date, and its pg_dump would then
        copy column options that only later minor releases know."""
        return self._between_servers(
            self.instance.names.database,
            target.names.next_database,
            server_port(self.instance, self.inputs),
            IF_NOT_EMPTY=f"If they are not needed, delete claim {target.names.database_claim}",
            ATTEMPT=attempt,
            NEW_MAJOR=str(target.postgres_major),
        )

    def _between_servers(self, old: str, new: str, port: int, **more: str) -> Object:
        env = [
            *_connection_from(self.inputs.database, prefix="OLD_"),
            *variables(OLD_PGHOST=old, OLD_PGPORT=str(port), OLD_PGSSLMODE="prefer"),
            *variables(PGHOST=new, PGPORT=str(port), PGSSLMODE="prefer", **more),
            *variables(COMPARE_EVERY_TABLE="true"),
        ]
        return self._database_job("upgrade", "upgrade-database", "copy-database.sh", env)

    def settling(self, restore_uid: str, schema: str, *, undo: bool, image: str = "") -> Object:
        """Puts back, or drops, the data that a restore has set aside."""
        purpose = "undo-restore" if undo else "finish-restore"
        return self._database_job(
            purpose, purpose, f"{purpose}.sh", self.restore_variables(restore_uid, schema), image=image
        )

    @staticmethod
    def restore_variables(restore_uid: str, schema: str) -> list[Object]:
        aside = f"awx_restore_{checksum(restore_uid)}"
        return variables(SCHEMA=schema, ASIDE=aside, MOVING=f"{aside}_moving")

    @property
    def connection_variables(self) -> list[Object]:
        """libpq's, to connect as AWX does."""
        spec = self.instance.spec
        options = connection_options(spec, self.inputs)
        return [
            *spec.task_extra_env,
            *variables(**{f"PG{key.upper().replace('_', '')}": value for key, value in options.items()}),
            *_connection_from(self.inputs.database),
        ]

    def _database_job(
        self,
        purpose: str,
        suffix: str,
        script: str,
        env: Iterable[Object],
        arguments: Iterable[str] = (),
        image: str = "",
    ) -> Object:
        instance, spec = self.instance, self.instance.spec
        helpers = ["database.sh", *(["dump-options.sh"] if script == "copy-database.sh" else [])]
        container = self.container(
            purpose,
            image or instance.images.postgres,
            modest(spec.postgres_resource_requirements),
            command=script_command("bash", [*helpers, script], arguments),
            env=[*self.connection_variables, *variables(TRUST_BUNDLE=spec.ca_trust_bundle), *env],
            mounts=[*self.trust_mounts, *self.client_mounts, SCRATCH],
            security=spec.postgres_security_context_settings,
        )
        volumes = [*self.trust_volumes, *self.client_volumes, empty_volume(SCRATCH["name"])]
        old = self.inputs.old_database if purpose == "copy" else None
        before = self.bundle_containers(container["image"], *filter(None, [old]))
        return self._job(instance.names.short(suffix), purpose, container, volumes=volumes, before=before)

    def bundle_containers(self, postgres_image: str, *more: Secret) -> list[Object]:
        """ca_trust_bundle is a file of AWX's image. Only Red Hat's share the usual one; Docker's has none."""
        bundle = self.instance.spec.ca_trust_bundle
        verifies = any(item.word("sslmode").startswith("verify-") for item in (self.inputs.database, *more))
        if not verifies or ("sclorg/" in postgres_image and bundle == _USUAL_BUNDLE):
            return []
        return [
            self.init_container(
                "hand-over-trust",
                self.instance.images.awx,
                SCRIPTS["hand-over-trust.sh"],
                env=variables(TRUST_BUNDLE=bundle),
                mounts=[*self.trust_mounts, *self.client_mounts, SCRATCH],
            )
        ]

    def manage_container(self, name: str, script: str, env: Iterable[Object] = (), image: str = "") -> Object:
        """Runs awx-manage with the task container's settings, variables and files."""
        spec = self.instance.spec
        return self.container(
            name,
            image or self.instance.images.awx,
            modest(spec.task_resource_requirements),
            command=_in_django(script) if script.endswith(".py") else shell(SCRIPTS[script]),
            env=[*variables(PGCONNECT_TIMEOUT="30"), *spec.task_extra_env, *env],
            envFrom=self.proxy_sources,
            mounts=[
                *self.settings_mounts(CREDENTIAL_FILES),
                *self.trust_mounts,
                *self.source_mounts,
                *self.client_mounts,
            ],
        )

    def short_job(self, name: str, purpose: str, container: Object, labels: Mapping[str, str]) -> Object:
        job = self._job(name, purpose, container, labels)
        job["spec"]["activeDeadlineSeconds"] = _SHORT_WORK_SECONDS
        return job

    def job_pod(
        self, before: Sequence[Object], last: Object, volumes: Iterable[Object], **more: Any
    ) -> Object:
        steps = [step | {"terminationMessagePolicy": "FallbackToLogsOnError"} for step in (*before, last)]
        return self.pod(
            "task",
            restartPolicy="Never",
            affinity=self.node_affinity,
            initContainers=steps[:-1],
            containers=steps[-1:],
            volumes=volumes,
            **more,
        )

    @property
    def _usual_volumes(self) -> list[Object]:
        return [*self.settings_volumes(), *self.trust_volumes, *self.source_volumes, *self.client_volumes]

    def _job(
        self,
        name: str,
        purpose: str,
        container: Object,
        labels: Mapping[str, str] | None = None,
        volumes: Sequence[Object] = (),
        before: Sequence[Object] = (),
    ) -> Object:
        instance, inputs = self.instance, self.inputs
        labels = {**(labels or instance.versioned_labels), PURPOSE_LABEL: purpose}
        pod = self.job_pod([*self.trust_containers, *before], container, volumes or self._usual_volumes)
        annotations = self.own_or_shared("task", "annotations")
        secrets = [item.data for item in (inputs.old_database, inputs.registry, inputs.ca_bundle) if item]
        read = checksum(
            pod,
            annotations,
            settings_file(instance.spec),
            credential_files(instance, inputs),
            inputs.settings_files,
            secrets,
        )
        return for_maintenance(job_manifest(name, labels, pod, annotations, read), instance)


def for_maintenance(item: Object, instance: Instance) -> Object:
    """A Job or a pod, with the user's template. One that has failed starts anew when that changes."""
    if not (template := instance.spec.maintenance_pod_template):
        return item
    if item["kind"] == "Pod":
        item = shaped(item, instance, "maintenance_pod_template")
    else:
        item["spec"]["template"] = shaped(item["spec"]["template"], instance, "maintenance_pod_template")
    notes = item["metadata"]["annotations"]
    notes[INPUTS_ANNOTATION] = checksum(notes[INPUTS_ANNOTATION], template)
    return item


def job_manifest(
    name: str, labels: Mapping[str, str], pod: Object, pod_annotations: Mapping[str, str], inputs: str
) -> Object:
    refusal = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [_REFUSED]}}
    body = {
        "backoffLimit": 1,
        "podFailurePolicy": {"rules": [refusal]},
        # By default a drain would start a second pod while the first is still at work.
        "podReplacementPolicy": "Failed",
        "template": {"metadata": present(labels=labels, annotations=pod_annotations), "spec": pod},
    }
    return manifest("Job", name, labels, {INPUTS_ANNOTATION: inputs}, spec=body)


def script_command(program: str, scripts: Sequence[str], arguments: Iterable[str] = ()) -> list[str]:
    """Files of scripts/, run as one after report.sh. They need the SCRATCH mount."""
    text = "\n".join(SCRIPTS[name] for name in ("report.sh", *scripts))
    return [program, "-c", *map(unexpanded, (text, scripts[-1], *arguments))]


def _in_django(script: str) -> list[str]:
    """A Python file of scripts/, with AWX's settings and its connection to the database."""
    return ["awx-manage", "shell", "-c", unexpanded(SCRIPTS[script])]


def _connection_from(secret: Secret, prefix: str = "") -> list[Object]:
    return variables_from_secret(
        secret.name, **{prefix + name: secret.key(key) for name, key in _CONNECTION_KEYS.items()}
    )


def modest(task: Resources) -> Resources:
    """A Job runs beside the task pod, on a node or under a quota that may fit only one of that size."""
    ceilings = {"cpu": "100m", "memory": "128Mi"}
    asked = task.limits | task.requests
    requests = {key: min(size, ceilings.get(key, size), key=amount) for key, size in asked.items()}
    return Resources(requests=requests, limits=task.limits)
