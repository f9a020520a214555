"""The Job that looks at a database before AWX is let onto it."""

from collections.abc import Mapping
from dataclasses import dataclass

from awx_operator.core.objects import Object
from awx_operator.manifests.jobs import SCRATCH, Jobs, script_command
from awx_operator.manifests.parts import empty_volume, mount, secret_volume, variables

CHECK = "check-database"


@dataclass(frozen=True)
class CheckJob(Jobs):
    def asking(self, questions: Mapping[str, str], purpose: str = CHECK) -> Object:
        """In AWX's image, since a cluster with an external database may have no other with psql."""
        key = secret_volume("operator-key", self.inputs.secret_key.name, {"secret_key": "secret_key"})
        container = self.container(
            CHECK,
            self.instance.images.awx,
            self.instance.spec.init_container_resource_requirements,
            command=script_command("bash", ["database.sh", "keys.sh", "inspect-database.sh"]),
            env=[*self.connection_variables, *variables(**questions)],
            mounts=[*self.trust_mounts, *self.client_mounts, SCRATCH, mount(key["name"], "/operator-key")],
        )
        volumes = [*self.trust_volumes, *self.client_volumes, empty_volume(SCRATCH["name"]), key]
        return self._job(self.instance.names.short(purpose), purpose, container, volumes=volumes)
