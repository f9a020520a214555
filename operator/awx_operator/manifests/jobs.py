"""The Jobs that work on AWX's database. Each can run twice, and none has a secret in its arguments."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import image_tag
from awx_operator.manifests.parts import (
    SCRIPTS,
    checksum,
    manifest,
    present,
    shell,
    shortened,
    unexpanded,
    variables,
    variables_from_secret,
)
from awx_operator.manifests.pods import CREDENTIAL_FILES, PodParts
from awx_operator.manifests.settings import connection_options, credential_files, settings_file
from awx_operator.spec.base import Object
from awx_operator.spec.values import Resources, amount

PURPOSE_LABEL = "awx.ansible.com/job"
INPUTS_ANNOTATION = "awx.ansible.com/inputs"
# Only work whose length does not grow with the database gets a deadline.
_SHORT_WORK_SECONDS = 1800
_CONNECTION_KEYS = ("host", "port", "database", "username", "password")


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

    def initialisation(self, *, create_admin: bool) -> Object:
        spec, inputs = self.instance.spec, self.inputs
        env = variables(PRELOAD_DATA=str(spec.create_preload_data).lower())
        if create_admin:
            env += variables(ADMIN_USER=spec.admin_user, ADMIN_EMAIL=spec.admin_email)
            env += variables_from_secret(inputs.admin.name, DJANGO_SUPERUSER_PASSWORD="password")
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

    def copy(self, old: Secret) -> Object:
        instance, spec = self.instance, self.instance.spec
        options = connection_options(spec, self.inputs)
        env = [
            *variables(
                NEW_SSLMODE=options["sslmode"],
                NEW_SESSION=options.get("target_session_attrs", "any"),
                OLD_SSLMODE=old.word("sslmode", "prefer"),
                TRUST_BUNDLE=spec.ca_trust_bundle,
            ),
            *variables_from_secret(old.name, **{f"OLD_{key.upper()}": key for key in _CONNECTION_KEYS}),
            *variables_from_secret(
                self.inputs.database.name, **{f"NEW_{key.upper()}": key for key in _CONNECTION_KEYS}
            ),
        ]
        dump_options = map(unexpanded, shlex.split(spec.pg_dump_suffix))
        container = self.container(
            "copy",
            instance.images.postgres,
            spec.postgres_resource_requirements,
            command=["bash", "-c", SCRIPTS["copy-database.sh"], "copy-database", *dump_options],
            env=[*spec.task_extra_env, *env],
            mounts=[*self.trust_mounts, *self.client_mounts],
            security=spec.postgres_security_context_settings,
        )
        return self._job(instance.names.short("copy-database"), "copy", container)

    def manage_container(self, name: str, script: str, env: Iterable[Object] = (), image: str = "") -> Object:
        """Runs awx-manage with the task container's settings, variables and files."""
        spec = self.instance.spec
        return self.container(
            name,
            image or self.instance.images.awx,
            _modest(spec.task_resource_requirements),
            command=shell(SCRIPTS[script]),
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

    def _job(
        self, name: str, purpose: str, container: Object, labels: Mapping[str, str] | None = None
    ) -> Object:
        instance, inputs = self.instance, self.inputs
        labels = {**(labels or instance.versioned_labels), PURPOSE_LABEL: purpose}
        pod = self.pod(
            "task",
            restartPolicy="Never",
            affinity=self.node_affinity,
            initContainers=self.trust_containers,
            containers=[container | {"terminationMessagePolicy": "FallbackToLogsOnError"}],
            volumes=[
                *self.settings_volumes(),
                *self.trust_volumes,
                *self.source_volumes,
                *self.client_volumes,
            ],
        )
        secrets = [item.data for item in (inputs.old_database, inputs.registry, inputs.ca_bundle) if item]
        read = checksum(
            pod,
            self.own_or_shared("task", "annotations"),
            settings_file(instance.spec),
            credential_files(instance, inputs),
            inputs.settings_files,
            secrets,
        )
        metadata = present(labels=labels, annotations=self.own_or_shared("task", "annotations"))
        # By default a drain would start a second pod while the first is still at work.
        body = {
            "backoffLimit": 1,
            "podReplacementPolicy": "Failed",
            "template": {"metadata": metadata, "spec": pod},
        }
        return manifest("Job", name, labels, {INPUTS_ANNOTATION: read}, spec=body)


def _modest(task: Resources) -> Resources:
    """A Job runs beside the task pod, on a node or under a quota that may fit only one of that size."""
    ceilings = {"cpu": "100m", "memory": "128Mi"}
    asked = task.limits | task.requests
    requests = {key: min(size, ceilings.get(key, size), key=amount) for key, size in asked.items()}
    return Resources(requests=requests, limits=task.limits)
