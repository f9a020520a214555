"""An AWX, its Secrets and its recorded state, taken together."""

from dataclasses import astuple, replace
from functools import cached_property

from awx_operator.findings import Stalled
from awx_operator.manifests.claims import claim_specs
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import image_tag, release
from awx_operator.manifests.older_postgres import OlderPostgres
from awx_operator.manifests.parts import checksum
from awx_operator.plan.cluster import Cluster, annotation, has_succeeded, name_of, read_one
from awx_operator.plan.diagnosis import is_rolled_out
from awx_operator.plan.secrets import Secrets
from awx_operator.plan.state import State, pairs_text
from awx_operator.plan.survey import Survey
from awx_operator.plan.turn import AWAITS_ANNOTATION, RESTORED_ANNOTATION, SWITCHED, Turn, turn_name
from awx_operator.spec.base import Object
from awx_operator.spec.environment import Environment


class Situation(Survey):
    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        super().__init__(resource, cluster, environment)
        config_map = self.live("ConfigMap", self.instance.names.state)
        self._restored = annotation(resource, RESTORED_ANNOTATION)
        # The status may be of the data from before a restore, so it cannot then stand in for a lost record.
        has_record = config_map or self._restored
        self.stored = State.load(config_map or {}).after(self._restored) if has_record else None
        turn = self.live("ConfigMap", turn_name(self.instance.name))
        self.restore = Turn.load(turn) if turn and Turn.load(turn).phase else None
        self.awaited_restore = annotation(resource, AWAITS_ANNOTATION)
        # A run keeps the resource that it began with, and the switch may come in the middle of it.
        latest = read_one(cluster, "AWX", self.instance.name) if self.restore else None
        self._is_outdated = bool(latest) and annotation(latest, RESTORED_ANNOTATION) != self._restored

    @property
    def live_server(self) -> Object | None:
        """The StatefulSet of the managed database that the Secret names."""
        host = self.inputs.database_service
        older = [older.name for older in OlderPostgres.all(self.instance)]
        return self.live("StatefulSet", host) if host in older else self.database

    @property
    def lacks_server(self) -> bool:
        server = self.live_server
        return self.inputs.managed_database and not (
            server and server["spec"]["replicas"] and is_rolled_out(server)
        )

    @property
    def has_switched(self) -> bool:
        restore = self.restore
        return bool(
            restore and (self._is_outdated or restore.phase == SWITCHED or restore.uid == self._restored)
        )

    @property
    def is_held(self) -> bool:
        """Web and task must stay off the database, for a restore."""
        return bool(self.awaited_restore or self._is_outdated or (self.restore and not self.has_switched))

    @property
    def secrets(self) -> Secrets:
        return self._resolved[0]

    @property
    def inputs(self) -> Inputs:
        return self.secrets.inputs

    @property
    def state(self) -> State:
        """The record, as far as it holds for the database that the spec now points to."""
        return self._resolved[1]

    @cached_property
    def _resolved(self) -> tuple[Secrets, State]:
        secrets = Secrets(self, self.stored)
        inputs, claim = secrets.inputs, self.database_claim
        place = [] if inputs.managed_database else [inputs.database.word(key) for key in ("host", "port")]
        volume = claim["metadata"]["uid"] if claim and inputs.managed_database else ""
        state = (self.stored or self._state_from_status(inputs)).on(
            checksum(place, inputs.database.text("database")), volume
        )
        if state.admin == self.spec.admin_user:
            secrets.leave_admin_absent()
        key = state.key if self.is_held else secrets.key_record(state)
        return secrets, replace(state, fallbacks=pairs_text(secrets.fallbacks), key=key)

    @cached_property
    def spec_checksum(self) -> str:
        given = self.resource.get("spec") or {}
        lasting = {
            key: value for key, value in given.items() if key not in ("auto_upgrade", "idle_deployment")
        }
        return checksum(lasting, astuple(self.instance.images))

    def initialisation_checksum(self, inputs: Inputs) -> str:
        instance, spec = self.instance, self.spec
        registry = inputs.registry and inputs.registry.data
        return checksum(
            spec.admin_user,
            spec.create_preload_data,
            instance.job_environments,
            instance.images.control_plane,
            registry,
        )

    @property
    def frozen(self) -> bool:
        """Deleting a Deployment is a way out, as it is upstream."""
        names = self.instance.names
        split = self.live("Deployment", names.web) and self.live("Deployment", names.task)
        has_been_ready = self.stored.settled if self.stored else self.status.image
        return bool(
            not self.spec.auto_upgrade
            and has_been_ready
            and (split or self.live("Deployment", self.instance.name))
        )

    @cached_property
    def migration_jobs(self) -> list[Object]:
        """Upstream's carry nothing but their name to tell their purpose."""
        return [job for job in self.jobs if name_of(job).startswith(f"{self.instance.name}-migration-")]

    def _state_from_status(self, inputs: Inputs) -> State:
        status, instance = self.status, self.instance
        if not status.image:
            return State()
        same_database = status.postgresConfigurationSecret in ("", inputs.database.name)
        settled = self.spec_checksum if status.image == instance.images.awx else status.image
        sizes = {
            name: spec["resources"]["requests"]["storage"] for name, spec in claim_specs(instance).items()
        }
        known = State(copied=status.migratedFromSecret, settled=settled, sizes=pairs_text(sizes))
        # Without a web pod upstream neither migrates nor initialises, and leaves the version as it was.
        if not same_database or not status.version:
            return known
        tagged = release(image_tag(status.image))
        # It also writes its status when the migration has failed.
        unfinished = tagged not in (None, release(status.version)) or any(
            name_of(job).endswith(status.version) and not has_succeeded(job) for job in self.migration_jobs
        )
        credentials = self.secret(instance.names.credentials)
        registered = credentials.text("execution_environments.py") if credentials else ""
        wanted = [instance.images.control_plane, *(item["image"] for item in instance.job_environments)]
        initialised = (
            not unfinished
            and status.adminUser == self.spec.admin_user
            and all(image in registered for image in wanted)
        )
        return replace(
            known,
            migrated="" if unfinished else status.image,
            version=status.version,
            admin=status.adminUser,
            initialised=self.initialisation_checksum(inputs) if initialised else "",
        )


def situation_of(awx: Object, cluster: Cluster, environment: Environment) -> Situation:
    """For another resource's plan: whatever stalls the AWX is raised here, under its name."""
    try:
        situation = Situation(awx, cluster, environment)
        situation.secrets  # noqa: B018
    except Stalled as problem:
        raise Stalled(problem.finding.reason, f"AWX {name_of(awx)}: {problem}") from None
    return situation
