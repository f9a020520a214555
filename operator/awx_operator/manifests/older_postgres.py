"""The PostgreSQL 13 or 12 of an older release, as long as its data is being moved."""

from dataclasses import dataclass

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.instance import LABEL, Instance
from awx_operator.manifests.parts import SCRIPTS, claim_volume, mount, pull_secrets, shell, variables

_VERSIONS = {"postgres-13": "13", "postgres": "12"}
_DATA_PATH = "/var/lib/postgresql/data"


@dataclass(frozen=True)
class OlderPostgres:
    instance: Instance
    prefix: str

    @classmethod
    def all(cls, instance: Instance) -> list["OlderPostgres"]:
        """Newest first."""
        return [cls(instance, prefix) for prefix in _VERSIONS]

    @property
    def name(self) -> str:
        return f"{self.instance.name}-{self.prefix}"

    @property
    def claim(self) -> str:
        return f"{self.prefix}-{self.name}-0"

    @property
    def selector(self) -> dict[str, str]:
        own = {f"{LABEL}component": "database", f"{LABEL}instance": f"{self.prefix}-{self.instance.name}"}
        return self.instance.selector(self.prefix) | own

    def service(self, selector: dict[str, str]) -> Object:
        body = {"clusterIP": "None", "ports": [{"port": 5432}], "selector": selector}
        return manifest("Service", self.name, self.instance.labels | self.selector, spec=body)

    def stateful_set(self) -> Object:
        """For a claim whose own StatefulSet is gone."""
        instance, spec = self.instance, self.instance.spec
        image = instance.environment.related_image("AWX_OLDER_POSTGRES")
        server = present(
            name="postgres",
            image=image or f"docker.io/library/postgres:{_VERSIONS[self.prefix]}",
            imagePullPolicy=spec.image_pull_policy,
            command=shell(SCRIPTS["start-older-postgres.sh"]),
            env=variables(PGDATA=f"{_DATA_PATH}/pgdata"),
            resources=spec.postgres_resource_requirements.manifest(),
            readinessProbe={"tcpSocket": {"port": 5432}, "periodSeconds": 3},
            volumeMounts=[mount("data", _DATA_PATH) | {"subPath": "data"}],
        )
        pod = present(
            containers=[server],
            volumes=[claim_volume("data", self.claim)],
            imagePullSecrets=pull_secrets(instance.pull_secrets),
            priorityClassName=spec.postgres_priority_class,
            nodeSelector=spec.postgres_selector,
            tolerations=spec.postgres_tolerations,
        )
        labels = instance.labels | self.selector
        body = {
            "serviceName": instance.name,
            "selector": {"matchLabels": self.selector},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
        return manifest("StatefulSet", self.name, labels, spec=body)
