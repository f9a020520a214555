"""The AWX resource."""

from typing import ClassVar, Self

from pydantic import model_validator

from awx_operator.spec.base import Model
from awx_operator.spec.database import Database
from awx_operator.spec.general import General, Images, Secrets
from awx_operator.spec.metrics import MetricsUtility
from awx_operator.spec.network import Network
from awx_operator.spec.pod_templates import PodTemplates
from awx_operator.spec.pods import Pods, Probes, Projects, Scheduling
from awx_operator.spec.servers import Servers
from awx_operator.spec.surroundings import Surroundings
from awx_operator.spec.upgrades import Upgrades

_POD_SETTING = "DEFAULT_EXECUTION_QUEUE_POD_SPEC_OVERRIDE"


class AWXSpec(
    General,
    Secrets,
    Images,
    Upgrades,
    Network,
    Surroundings,
    Scheduling,
    Pods,
    PodTemplates,
    Probes,
    Projects,
    Servers,
    Database,
    MetricsUtility,
):
    """An AWX instance: its web and task pods, its database and its Secrets."""

    meaningful_when_empty: ClassVar[frozenset[str]] = frozenset({"postgres_storage_class"})

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        for field in ("image", "redis_image"):
            if getattr(self, field) and not getattr(self, f"{field}_version"):
                raise ValueError(f"{field}: needs {field}_version too; the tag or digest goes there")
        if self.passthrough_route and not self.route_tls_secret and not self._mounts_own_certificate:
            raise ValueError("route_tls_secret: a passthrough Route needs a certificate for the web pod")
        if self.ingress_type == "HTTPRoute" and not self.gateway_parent_refs:
            raise ValueError("gateway_parent_refs: an HTTPRoute needs the name of a Gateway")
        if self.execution_pod_template and any(item.setting == _POD_SETTING for item in self.extra_settings):
            raise ValueError(f"execution_pod_template: {_POD_SETTING} in extra_settings would undo it")
        keys = [file.key for _, files in self.extra_settings_files for file in files]
        for key in keys:
            if keys.count(key) > 1 or key in ("credentials.py", "ldap.py", "execution_environments.py"):
                raise ValueError(f"extra_settings_files: another file is already named {key}; rename the key")
        return self

    @property
    def _mounts_own_certificate(self) -> bool:
        return any(mount["mountPath"].startswith("/etc/nginx/pki") for mount in self.web_extra_volume_mounts)

    @property
    def web_ends_tls(self) -> bool:
        wanted = self.route_tls_termination_mechanism == "Passthrough"
        return self.passthrough_route or (wanted and self._mounts_own_certificate)


class AWXStatus(Model):
    adminUser: str = ""
    """The superuser's name."""
    adminPasswordSecret: str = ""
    """The Secret with the password that the operator last gave that user."""
    secretKeySecret: str = ""
    """The Secret with the key that encrypts credentials."""
    broadcastWebsocketSecret: str = ""
    """The Secret that pods share to relay job output."""
    postgresConfigurationSecret: str = ""
    """The Secret with the database connection."""
    image: str = ""
    """The AWX image that was last ready."""
    version: str = ""
    """The version of AWX in that image."""
    URL: str = ""
    """Where the Ingress, Route or HTTPRoute serves AWX."""
    migratedFromSecret: str = ""
    """The Secret of the old database that was copied in."""
    postgresVersion: str = ""
    """The major version of the database's server, once it is known."""
    upgradedPostgresVersion: str = ""
    """The major version to which the managed database was upgraded."""
