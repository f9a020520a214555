"""What every pod that runs AWX's code shares: settings, trust, placement and security."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from awx_operator.core.objects import Object, present
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.parts import (
    SCRIPTS,
    config_volume,
    empty_volume,
    file_mount,
    last_of_each,
    mount,
    name_part,
    pull_secrets,
    secret_volume,
    shell,
    shortened,
)
from awx_operator.spec.values import Resources

Component = Literal["web", "task"]
CREDENTIAL_FILES = ("credentials.py", "ldap.py", "execution_environments.py")
_CONTAINER_SECURITY_KEYS = ("allowPrivilegeEscalation", "capabilities")


@dataclass(frozen=True)
class PodParts:
    instance: Instance
    inputs: Inputs

    def own_or_shared(self, component: Component, field: str) -> Any:
        """A field such as `web_tolerations` replaces `tolerations`."""
        spec = self.instance.spec
        return getattr(spec, f"{component}_{field}") or getattr(spec, field)

    def container(
        self,
        name: str,
        image: str,
        resources: Resources | None,
        *,
        mounts: Iterable[Object] = (),
        env: Iterable[Object] = (),
        security: Object | None = None,
        **more: Any,
    ) -> Object:
        return present(
            name=name,
            image=image,
            imagePullPolicy=self.instance.spec.image_pull_policy,
            resources=resources and resources.manifest(),
            env=last_of_each("name", [*(self.api_server_bypass if more.get("envFrom") else []), *env]),
            volumeMounts=last_of_each("mountPath", mounts),
            securityContext=self._container_security | (security or {}),
            **more,
        )

    def init_container(self, name: str, image: str, *scripts: str, **more: Any) -> Object:
        resources = self.instance.spec.init_container_resource_requirements
        return self.container(name, image, resources, command=shell(*scripts), **more)

    def pod(
        self,
        component: Component,
        *,
        volumes: Iterable[Object],
        security: Object | None = None,
        **more: Any,
    ) -> Object:
        spec = self.instance.spec
        common = present(
            serviceAccountName=self.instance.name,
            imagePullSecrets=pull_secrets(self.instance.pull_secrets),
            priorityClassName=spec.control_plane_priority_class,
            nodeSelector=self.own_or_shared(component, "node_selector"),
            tolerations=self.own_or_shared(component, "tolerations"),
            topologySpreadConstraints=self.own_or_shared(component, "topology_spread_constraints"),
            affinity=self.own_or_shared(component, "affinity"),
            hostAliases=self._host_aliases(),
            securityContext=self._pod_security(security or {}),
            volumes=last_of_each("name", volumes),
        )
        return present(**common | more)

    @property
    def node_affinity(self) -> Object:
        """For Jobs. Rules about other pods could wait for web or task pods, which wait for the Job."""
        return present(nodeAffinity=self.own_or_shared("task", "affinity").get("nodeAffinity"))

    def _host_aliases(self) -> list[Object]:
        # The API keys this list by address, so entries for one address are joined.
        names: dict[str, list[str]] = {}
        for alias in self.instance.spec.host_aliases:
            names.setdefault(alias.ip, []).extend(alias.hostnames)
        return [present(ip=ip, hostnames=hostnames) for ip, hostnames in names.items()]

    @cached_property
    def _container_security(self) -> Object:
        # Redis, started as root, needs the capabilities that these would take away.
        given = self.instance.spec.security_context_settings
        return {
            key: given[key] for key in _CONTAINER_SECURITY_KEYS if key in given and given.get("runAsNonRoot")
        }

    def _pod_security(self, needed: Object) -> Object:
        given = self.instance.spec.security_context_settings
        merged = needed | {key: value for key, value in given.items() if key not in self._container_security}
        if "sysctls" in needed and isinstance(given.get("sysctls"), list):
            named = [item.get("name") for item in given["sysctls"] if isinstance(item, dict)]
            merged["sysctls"] = [item for item in needed["sysctls"] if item["name"] not in named] + given[
                "sysctls"
            ]
        return merged

    def settings_mounts(self, credential_files: Sequence[str] = CREDENTIAL_FILES[:1]) -> list[Object]:
        short = self.instance.names.short
        return [
            file_mount(short("settings"), "/etc/tower/settings.py"),
            file_mount(self._key_volume, "/etc/tower/SECRET_KEY"),
            *(
                file_mount(short("application-credentials"), f"/etc/tower/conf.d/{name}")
                for name in credential_files
            ),
            *(
                file_mount(volume["name"], f"/etc/tower/conf.d/{key}")
                for key, volume in self._file_volumes.items()
            ),
        ]

    def settings_volumes(self, credential_files: Sequence[str] = CREDENTIAL_FILES) -> list[Object]:
        names = self.instance.names
        return [
            config_volume(names.short("settings"), names.config, {"settings": "settings.py"}),
            secret_volume(self._key_volume, self.inputs.secret_key.name, {"secret_key": "SECRET_KEY"}),
            secret_volume(
                names.short("application-credentials"), names.credentials, {f: f for f in credential_files}
            ),
            *self._file_volumes.values(),
        ]

    @cached_property
    def _key_volume(self) -> str:
        return shortened(name_part(self.inputs.secret_key.name))

    @cached_property
    def _file_volumes(self) -> dict[str, Object]:
        given, volumes = self.instance.spec.extra_settings_files, dict[str, Object]()
        for kind, build, listed in (
            ("configmap", config_volume, given.configmaps),
            ("secret", secret_volume, given.secrets),
        ):
            for file in listed:
                name = self.instance.names.short(f"{name_part(file.key)}-{kind}")
                if any(volume["name"] == name for volume in volumes.values()):  # a_b.py beside a-b.py
                    name = shortened(name, f"-{len(volumes)}")
                volumes[file.key] = build(name, file.name, {file.key: file.key})
        return volumes

    @property
    def trust_mounts(self) -> list[Object]:
        return [mount("ca-trust-extracted", "/etc/pki/ca-trust/extracted")] if self.inputs.ca_bundle else []

    @property
    def trust_volumes(self) -> list[Object]:
        if not self.inputs.ca_bundle:
            return []
        volume = self.instance.names.short("bundle-cacert")
        bundle = secret_volume(volume, self.inputs.ca_bundle.name, {"bundle-ca.crt": "bundle-ca.crt"})
        return [empty_volume("ca-trust-extracted"), bundle]

    @property
    def trust_containers(self) -> list[Object]:
        if not self.inputs.ca_bundle:
            return []
        volume = self.instance.names.short("bundle-cacert")
        mounts = [*self.trust_mounts, file_mount(volume, "/etc/pki/ca-trust/source/anchors/bundle-ca.crt")]
        image = self.instance.images.init
        return [
            self.init_container("init-bundle-ca-trust", image, SCRIPTS["extract-trust.sh"], mounts=mounts)
        ]

    @property
    def source_mounts(self) -> list[Object]:
        return [mount("awx-devel", "/awx_devel")] if self.instance.spec.development_mode else []

    @property
    def source_volumes(self) -> list[Object]:
        return [{"name": "awx-devel", "hostPath": {"path": "/awx_devel"}} for _ in self.source_mounts]

    @property
    def proxy_sources(self) -> list[Object]:
        return (
            [{"configMapRef": {"name": self.instance.names.proxy_variables}}] if self.instance.proxies else []
        )

    @property
    def api_server_bypass(self) -> list[Object]:
        """Receptor reaches the API server by its address, which only the kubelet knows."""
        names = ("no_proxy", "NO_PROXY") if self.instance.spec.has_own_proxy else ()
        return [{"name": name, "value": "$(KUBERNETES_SERVICE_HOST),$(NO_PROXY)"} for name in names]

    @cached_property
    def client_volumes(self) -> list[Object]:
        """The task container's extra volumes, which may hold a database's certificates.

        Claims are left out: a second pod may not be able to attach them.
        """
        spec = self.instance.spec
        mounted = {item["name"] for item in spec.task_extra_volume_mounts}
        return [
            volume
            for volume in spec.extra_volumes
            if volume["name"] in mounted and not volume.keys() & {"persistentVolumeClaim", "ephemeral"}
        ]

    @property
    def client_mounts(self) -> list[Object]:
        available = {volume["name"] for volume in self.client_volumes}
        return [item for item in self.instance.spec.task_extra_volume_mounts if item["name"] in available]
