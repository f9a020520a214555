"""The CronJobs of metrics-utility."""

from dataclasses import dataclass

from awx_operator.core.objects import Object, manifest
from awx_operator.manifests.claims import metrics_claim_name
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.parts import claim_volume, mount, shell, variables
from awx_operator.manifests.pod_templates import shaped
from awx_operator.manifests.pods import CREDENTIAL_FILES, PodParts
from awx_operator.spec.values import requests

_GATHER = "metrics-utility gather_automation_controller_billing_data --ship --until=10m"
_RESOURCES = requests("100m", "100Mi")


@dataclass(frozen=True)
class CronJobs(PodParts):
    def all(self) -> dict[str, Object | None]:
        """By name; None for one that this spec does not want."""
        spec = self.instance.spec
        gather_at, target = spec.metrics_utility_cronjob_gather_schedule, spec.metrics_utility_ship_target
        wanted = {
            "gather": (spec.metrics_utility_enabled, gather_at, _GATHER, target or "directory"),
            "gather-console": (spec.metrics_utility_console_enabled, gather_at, _GATHER, target or "crc"),
            "report": (
                spec.metrics_utility_enabled,
                spec.metrics_utility_cronjob_report_schedule,
                "metrics-utility build_report",
                "",
            ),
        }
        named = {self.instance.names.cron_job(purpose): parts for purpose, parts in wanted.items()}
        return {
            name: self._cron_job(name, schedule, command, ship_to) if enabled else None
            for name, (enabled, schedule, command, ship_to) in named.items()
        }

    def _cron_job(self, name: str, schedule: str, command: str, ship_to: str) -> Object:
        instance, spec = self.instance, self.instance.spec
        config_map = spec.metrics_utility_configmap or f"{spec.deployment_type}-metrics-utility-configmap"
        sources = [*self.proxy_sources, {"configMapRef": {"name": config_map}}]
        if spec.metrics_utility_secret:
            sources.append({"secretRef": {"name": spec.metrics_utility_secret}})
        mounts = [*self.settings_mounts(), *self.trust_mounts]
        volumes = [*self.settings_volumes(CREDENTIAL_FILES[:1]), *self.trust_volumes]
        if ship_to in ("", "directory"):
            mounts.append(mount(instance.names.short("metrics-utility"), "/metrics-utility"))
            volumes.append(
                claim_volume(instance.names.short("metrics-utility"), metrics_claim_name(instance))
            )
        container = self.container(
            name,
            spec.metrics_utility_image or instance.images.awx,
            _RESOURCES,
            command=shell(command),
            env=variables(METRICS_UTILITY_SHIP_TARGET=ship_to) if ship_to else [],
            envFrom=sources,
            mounts=mounts,
        )
        pod = self.pod(
            "task",
            serviceAccountName=None,
            restartPolicy="OnFailure",
            affinity=self.node_affinity,
            initContainers=self.trust_containers,
            containers=[container],
            volumes=volumes,
        )
        labels = instance.versioned_labels | {f"{LABEL}name": name}
        template = shaped({"metadata": {"labels": labels}, "spec": pod}, instance, "maintenance_pod_template")
        job = {"spec": {"backoffLimit": 2, "template": template}}
        return manifest(
            "CronJob", name, labels, spec={"schedule": schedule, "suspend": False, "jobTemplate": job}
        )
