"""The web and task Deployments."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests import receptor
from awx_operator.manifests.configuration import DRAIN_SCRIPTS, config_files
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.parts import (
    SCRIPTS,
    checksum,
    claim_volume,
    config_volume,
    empty_volume,
    file_mount,
    mount,
    secret_volume,
    shell,
    variables,
    variables_from_pod,
)
from awx_operator.manifests.pod_templates import shaped
from awx_operator.manifests.pods import CREDENTIAL_FILES, Component, PodParts
from awx_operator.manifests.settings import (
    HTTP_PORT,
    HTTPS_PORT,
    LDAP_CA_PATH,
    PROJECTS_PATH,
    credential_files,
)
from awx_operator.manifests.spreading import may_spread, with_spreading

_DRAIN_FOLDER = "/var/lib/pre-stop"
_WAIT_FOR_DRAIN = f"{_DRAIN_FOLDER}/scripts/termination-waiter"
_STARTUP_SECONDS = 900
_STARTUP_PERIOD = 10
# On a busy node it needs more than the CRD's default of 1 s, and a container that is ended loses its jobs.
_SUPERVISORCTL_SECONDS = 10
# AWX 24.6.1 runs on Python 3.11, and later builds on 3.12.
_INDEX_PAGES = [
    f"/var/lib/awx/venv/awx/lib/python{version}/site-packages/awx/ui/build/index.html"
    for version in ("3.11", "3.12")
]


@dataclass(frozen=True)
class Deployments(PodParts):
    def web(self) -> Object:
        instance, spec, short = self.instance, self.instance.spec, self.instance.names.short
        init = self.trust_containers
        if commands := spec.init_container_extra_commands:
            mounts = [*self.trust_mounts, *spec.init_container_extra_volume_mounts]
            init.append(self.init_container("init", instance.images.init, commands, mounts=mounts))
        volumes = [
            self._config_volume("uwsgi-config", "uwsgi_conf", "uwsgi.conf"),
            self._config_volume("receptor-config", "receptor_conf", "receptor.conf"),
        ]
        if instance.projects_claim:
            volumes.append(claim_volume(short("projects"), instance.projects_claim))
        if spec.public_base_url:
            volumes.append(config_volume("redirect-page", instance.names.redirect_page))
        queue = spec.uwsgi_listen_queue_size
        pod = self.pod(
            "web",
            initContainers=[*init, *self._projects_containers],
            containers=[self._redis(), self._web_container(), self._rsyslog()],
            volumes=[*self._shared_volumes(), *volumes, *spec.extra_volumes],
            security={"sysctls": [{"name": "net.core.somaxconn", "value": str(queue)}]}
            if queue > 128
            else {},
        )
        checksums = self._checksums("settings", "redis_conf", "nginx_conf", "uwsgi_conf") | {
            "checksum-secret-ldap_cacert": _of(self.inputs.ldap_ca),
            "checksum-secret-route_tls": _of(self.inputs.route_tls if spec.passthrough_route else None),
        }
        if spec.public_base_url:
            checksums["checksum-configmaps-redirect_page"] = checksum(spec.public_base_url)
        name = instance.names.web
        return self._deployment(
            "web", name, instance.versioned_labels | instance.selector(name), checksums, pod
        )

    def task(self) -> Object:
        instance, spec, short = self.instance, self.instance.spec, self.instance.names.short
        claim, grace = instance.projects_claim, spec.termination_grace_period_seconds
        containers = [self._redis(), self._task_container(), self._receptor(), self._rsyslog()]
        volumes = [
            self._config_volume("default-receptor-config", "receptor_conf", "receptor.conf"),
            empty_volume(short("receptor-config")),
            empty_volume(short("receptor-tls")),
            claim_volume(short("projects"), claim) if claim else empty_volume(short("projects")),
        ]
        if grace is not None:
            _add_drain_hooks(*containers)
            scripts = {"name": instance.names.drain_scripts, "defaultMode": 0o775}
            volumes += [empty_volume("pre-stop-data"), {"name": "pre-stop-scripts", "configMap": scripts}]
        pod = self.pod(
            "task",
            initContainers=[
                *self.trust_containers,
                self._wait_for_schema(),
                self._sign_certificate(),
                *self._projects_containers,
            ],
            containers=containers,
            volumes=[*self._shared_volumes(), *volumes, *spec.extra_volumes],
            security={"fsGroup": 1000} if self._projects_containers else {},
            terminationGracePeriodSeconds=grace,
        )
        checksums = self._checksums("settings", "redis_conf", "receptor_conf") | {
            "checksum-configmaps-pre_stop_scripts": "" if grace is None else checksum(DRAIN_SCRIPTS),
            "checksum-secret-ldap_cacert": "",
            "checksum-secret-route_tls": "",
        }
        return self._deployment("task", instance.names.task, instance.versioned_labels, checksums, pod)

    def _deployment(
        self, component: Component, name: str, labels: dict[str, str], checksums: Object, pod: Object
    ) -> Object:
        spec, selector = self.instance.spec, self.instance.selector(name)
        annotations = {"kubectl.kubernetes.io/default-container": name} | self.own_or_shared(
            component, "annotations"
        )
        metadata = {
            "labels": self.instance.versioned_labels | selector,
            "annotations": annotations | checksums,
        }
        body: Object = {
            "selector": {"matchLabels": selector},
            "template": shaped(
                {"metadata": metadata, "spec": pod}, self.instance, f"{component}_pod_template"
            ),
        }
        if getattr(spec, f"{component}_manage_replicas"):
            own = getattr(spec, f"{component}_replicas")
            body["replicas"] = spec.replicas if own is None else own
        spread = may_spread(self.instance, body.get("replicas", 2))
        return with_spreading(manifest("Deployment", name, labels, spec=body), spread)

    @cached_property
    def _config(self) -> dict[str, str]:
        return config_files(self.instance)

    def _checksums(self, *config_keys: str) -> dict[str, str]:
        """Files are read once, at start, so a pod is replaced when one that it reads changes."""
        inputs = self.inputs
        checksums = {
            "checksum-configmaps-config": checksum([self._config[key] for key in config_keys]),
            "checksum-secrets-app_credentials": checksum(credential_files(self.instance, inputs)),
            "checksum-storage-persistent": checksum(self.instance.projects_claim),
            "checksum-secret-secret_key": _of(inputs.secret_key),
            "checksum-secret-bundle_cacert": _of(inputs.ca_bundle),
            "checksum-secret-receptor_ca": _of(inputs.receptor_ca),
            "checksum-secret-receptor_work_signing": _of(inputs.work_signing),
        }
        if inputs.settings_files:
            checksums["checksum-settings-files"] = checksum(inputs.settings_files)
        if self.instance.proxies:
            checksums["checksum-configmaps-proxy_env"] = checksum(self.instance.proxies)
        return checksums

    def _config_volume(self, suffix: str, key: str, path: str) -> Object:
        return config_volume(self.instance.names.short(suffix), self.instance.names.config, {key: path})

    def _shared_volumes(self) -> list[Object]:
        inputs, short = self.inputs, self.instance.names.short
        volumes = [
            *self.settings_volumes(),
            *self.trust_volumes,
            *self.source_volumes,
            receptor.authority_volume(short("receptor-ca"), inputs.receptor_ca),
            secret_volume(short("receptor-work-signing"), inputs.work_signing.name),
            self._config_volume("nginx-conf", "nginx_conf", "nginx.conf"),
            self._config_volume("redis-config", "redis_conf", "redis.conf"),
            *map(
                empty_volume,
                [short("redis-socket"), short("redis-data"), "rsyslog-socket", "receptor-socket"],
            ),
        ]
        if inputs.ldap_ca:
            volumes.append(
                secret_volume(short("ldap-cacert"), inputs.ldap_ca.name, {"ldap-ca.crt": "ldap-ca.crt"})
            )
        if inputs.route_tls and self.instance.spec.passthrough_route:
            paths = {"tls.key": "web.key", "tls.crt": "web.crt"}
            volumes.append(secret_volume(short("nginx-certs"), inputs.route_tls.name, paths))
        return volumes

    def _redis(self) -> Object:
        spec, short = self.instance.spec, self.instance.names.short
        container = self.container(
            "redis",
            self.instance.images.redis,
            spec.redis_resource_requirements,
            args=["redis-server", "/etc/redis.conf"],
            mounts=[
                file_mount(short("redis-config"), "/etc/redis.conf"),
                mount(short("redis-socket"), "/var/run/redis"),
                mount(short("redis-data"), "/data"),
            ],
        )
        if spec.redis_capabilities:
            security = container.setdefault("securityContext", {})
            shared = security.get("capabilities")
            security["capabilities"] = (shared if isinstance(shared, dict) else {}) | {
                "add": spec.redis_capabilities
            }
        return container

    def _supervised(
        self, part: str, mounts: Iterable[Object], env: Iterable[Object] = (), **more: Any
    ) -> Object:
        """A container of AWX's image: web, task or rsyslog."""
        spec, short = self.instance.spec, self.instance.names.short
        return self.container(
            short(part),
            self.instance.images.awx,
            getattr(spec, f"{part}_resource_requirements"),
            command=getattr(spec, f"{part}_command"),
            args=getattr(spec, f"{part}_args"),
            envFrom=self.proxy_sources,
            env=[
                *variables(SUPERVISOR_CONFIG_PATH=f"/etc/supervisord_{part}.conf"),
                *env,
                *(variables(AWX_KUBE_DEVEL="1") if spec.development_mode else []),
                *getattr(spec, f"{part}_extra_env"),
            ],
            mounts=[
                *mounts,
                *self.trust_mounts,
                *self.source_mounts,
                mount(short("redis-socket"), "/var/run/redis"),
                mount("rsyslog-socket", "/var/run/awx-rsyslog"),
                *getattr(spec, f"{part}_extra_volume_mounts"),
            ],
            **more,
        )

    def _rsyslog(self) -> Object:
        return self._supervised("rsyslog", self.settings_mounts())

    def _web_container(self) -> Object:
        spec, short = self.instance.spec, self.instance.names.short
        mounts = [
            *self.settings_mounts(CREDENTIAL_FILES),
            file_mount(short("uwsgi-config"), "/etc/tower/uwsgi.ini", "uwsgi.conf"),
            file_mount(short("nginx-conf"), "/etc/nginx/nginx.conf"),
            *receptor.authority_mounts(short("receptor-ca")),
            self._signing_key_mount("public"),
        ]
        if self.instance.projects_claim:
            mounts.append(mount(short("projects"), PROJECTS_PATH))
        if self.inputs.ldap_ca:
            mounts.append(file_mount(short("ldap-cacert"), LDAP_CA_PATH))
        if self.inputs.route_tls and spec.passthrough_route:
            mounts.append(mount(short("nginx-certs"), "/etc/nginx/pki") | {"readOnly": True})
        if spec.public_base_url:
            mounts += [file_mount("redirect-page", path, "redirect-page.html") for path in _INDEX_PAGES]
        ports = [HTTP_PORT, HTTPS_PORT] if spec.web_ends_tls else [HTTP_PORT]
        scheme = "HTTPS" if spec.web_ends_tls else "HTTP"
        ping = {"path": f"{spec.url_prefix}/api/v2/ping/", "port": ports[-1], "scheme": scheme}
        return self._supervised(
            "web",
            mounts,
            variables(AWX_COMPONENT="web", UWSGI_MOUNT_PATH=spec.url_prefix or "/")
            + variables_from_pod(MY_POD_NAMESPACE="metadata.namespace", MY_POD_IP="status.podIP"),
            ports=[{"containerPort": port, "protocol": "TCP"} for port in ports],
            **self._probes("web", {"httpGet": ping}),
        )

    def _task_container(self) -> Object:
        privileged = (
            {"privileged": True, "allowPrivilegeEscalation": None}
            if self.instance.spec.task_privileged
            else {}
        )
        container = self._supervised(
            "task",
            [*self.settings_mounts(CREDENTIAL_FILES), *self._receptor_mounts()],
            variables(AWX_COMPONENT="task", AWX_SKIP_MIGRATIONS="1")
            + variables_from_pod(
                MY_POD_UID="metadata.uid", MY_POD_IP="status.podIP", MY_POD_NAMESPACE="metadata.namespace"
            ),
            **self._probes("task", {"exec": {"command": ["/usr/bin/awx-manage", "check_instance_ready"]}}),
        )
        # The API refuses a privileged container that may not escalate.
        return present(
            **container | {"securityContext": present(**container.get("securityContext", {}) | privileged)}
        )

    def _probes(self, component: Component, readiness: Object) -> Object:
        # A program is STARTING for 30 s, also each time that supervisord restarts it.
        liveness = _programs_are(component, "RUNNING|STARTING")
        timings = {
            "periodSeconds": "period",
            "initialDelaySeconds": "initial_delay",
            "failureThreshold": "failure_threshold",
            "timeoutSeconds": "timeout",
        }
        spec = self.instance.spec
        probes = {
            f"{kind}Probe": action
            | {key: getattr(spec, f"{component}_{kind}_{field}") for key, field in timings.items()}
            for kind, action in (("liveness", liveness), ("readiness", readiness))
            if getattr(spec, f"{component}_{kind}_period")
        }
        if alive := probes.get("livenessProbe"):
            alive["timeoutSeconds"] = max(alive["timeoutSeconds"], _SUPERVISORCTL_SECONDS)
            # The launch script runs awx-manage several times before there is a supervisord to ask.
            probes["startupProbe"] = _programs_are(component, "RUNNING") | {
                "periodSeconds": _STARTUP_PERIOD,
                "failureThreshold": _STARTUP_SECONDS // _STARTUP_PERIOD,
                "timeoutSeconds": alive["timeoutSeconds"],
            }
        return probes

    def _signing_key_mount(self, half: str) -> Object:
        volume = self.instance.names.short("receptor-work-signing")
        return file_mount(volume, f"/etc/receptor/work_{half}_key.pem", f"work-{half}-key.pem")

    def _receptor_mounts(self) -> list[Object]:
        """What the task container and receptor share."""
        short = self.instance.names.short
        return [
            mount(short("receptor-config"), "/etc/receptor/"),
            self._signing_key_mount("private"),
            mount("receptor-socket", "/var/run/receptor"),
            mount(short("projects"), PROJECTS_PATH),
        ]

    def _receptor(self) -> Object:
        spec, short = self.instance.spec, self.instance.names.short
        default_config = mount(short("default-receptor-config"), "/etc/receptor/receptor-default.conf")
        debugger = variables_from_pod(SDB_NOTIFY_HOST="status.podIP") if spec.development_mode else []
        return self.container(
            short("ee"),
            self.instance.images.control_plane,
            spec.ee_resource_requirements,
            args=shell(SCRIPTS["start-lone-receptor.sh" if self.instance.is_quiet else "start-receptor.sh"]),
            envFrom=self.proxy_sources,
            env=[*debugger, *spec.ee_extra_env],
            mounts=[
                *self._receptor_mounts(),
                default_config | {"subPath": "receptor.conf"},
                mount(short("receptor-tls"), receptor.TLS_FOLDER),
                receptor.authority_mounts(short("receptor-ca"))[0],
                *self.trust_mounts,
                *spec.ee_extra_volume_mounts,
            ],
        )

    def _wait_for_schema(self) -> Object:
        mounts, env = [*self.settings_mounts(), *self.trust_mounts, *self.source_mounts], []
        if not self.inputs.managed_database:
            mounts, env = [*mounts, *self.client_mounts], self.instance.spec.task_extra_env
        return self.init_container(
            "init-database", self.instance.images.awx, SCRIPTS["await-schema.sh"], mounts=mounts, env=env
        )

    def _sign_certificate(self) -> Object:
        spec, short = self.instance.spec, self.instance.names.short
        return self.init_container(
            "init-receptor",
            self.instance.images.init,
            receptor.certificate_script('"$MY_POD_NAME"'),
            spec.init_container_extra_commands,
            env=variables_from_pod(MY_POD_NAME="metadata.name"),
            mounts=[
                mount(short("receptor-tls"), receptor.TLS_FOLDER),
                *receptor.authority_mounts(short("receptor-ca")),
                *self.trust_mounts,
                *spec.init_container_extra_volume_mounts,
            ],
        )

    @property
    def _projects_containers(self) -> list[Object]:
        instance = self.instance
        if not instance.projects_claim or instance.openshift:
            return []
        return [
            self.init_container(
                "init-projects",
                instance.images.init_projects,
                SCRIPTS["share-projects.sh"],
                env=variables_from_pod(MY_POD_NAME="metadata.name"),
                mounts=[mount(instance.names.short("projects"), PROJECTS_PATH)],
            )
        ]


def _programs_are(component: Component, states: str) -> Object:
    given = f"config=/etc/supervisord_{component}.conf good='{states}'"
    return {"exec": {"command": shell(given, SCRIPTS["all-running.sh"])}}


def _of(secret: Secret | None) -> str:
    return checksum(secret.data) if secret else ""


def _add_drain_hooks(redis: Object, task: Object, *others: Object) -> None:
    """The task container waits for its jobs, and its neighbours wait for it."""
    # Redis runs as another user than its hook, which therefore cannot write to its log.
    quietly = f"PRE_STOP_STDOUT=/dev/stdout PRE_STOP_STDERR=/dev/stderr bash {_WAIT_FOR_DRAIN}"
    hooks = [
        (redis, ["bash", "-c", quietly]),
        (task, ["bash", f"{_DRAIN_FOLDER}/scripts/termination-master"]),
        *((container, ["bash", _WAIT_FOR_DRAIN]) for container in others),
    ]
    for container, command in hooks:
        container["lifecycle"] = {"preStop": {"exec": {"command": command}}}
        container["volumeMounts"] += [
            mount("pre-stop-data", _DRAIN_FOLDER),
            mount("pre-stop-scripts", f"{_DRAIN_FOLDER}/scripts"),
        ]
