"""An AWX, its Secrets and its recorded state, taken together."""

from contextlib import suppress
from dataclasses import astuple, replace
from functools import cached_property

from awx_operator.core.cluster import Cluster, read_one
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, annotation, has_succeeded, name_of
from awx_operator.diagnosis.workloads import is_rolled_out
from awx_operator.instance.course import Purpose
from awx_operator.instance.database_place import place_of
from awx_operator.instance.lock import AWAITS_ANNOTATION, RESTORED_ANNOTATION, Lock, lock_name
from awx_operator.instance.mode import Mode
from awx_operator.instance.phases import Changing, Restoring
from awx_operator.instance.secret_key import SecretKey
from awx_operator.instance.secrets import Secrets
from awx_operator.instance.served_spec import served_spec
from awx_operator.instance.servers import IN_USE
from awx_operator.instance.state import State
from awx_operator.instance.survey import Survey
from awx_operator.manifests.claims import claim_specs
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import image_fields, image_tag, major_of, release
from awx_operator.manifests.older_postgres import OlderPostgres
from awx_operator.manifests.parts import POSTGRES_MAJOR, checksum
from awx_operator.spec.annotations import RETRY, Rotatable
from awx_operator.spec.environment import Environment


class Situation(Survey):
    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        super().__init__(resource, cluster, environment)
        config_map = self.live("ConfigMap", self.instance.names.state)
        self._restored = annotation(resource, RESTORED_ANNOTATION)
        lock = Lock.found_in(self.live("ConfigMap", lock_name(self.instance.name)))
        self.lock, self.restore = lock, lock if lock and lock.phase else None
        # What a person asks for, whichever spec is run.
        self.wish = checksum(self.spec_checksum, annotation(resource, RETRY))
        self.stored = State.load(config_map).after(self._restored) if config_map else self._lost_record()
        for spec in self._specs_to_fall_back_on(cluster):
            self.__dict__.pop("spec_checksum", None)
            with suppress(Stalled):  # What the old spec names may have been pruned with it.
                super().__init__(resource | {"spec": spec}, cluster, environment)
                Secrets(self, self.stored)
                break
        self.awaited_restore = annotation(resource, AWAITS_ANNOTATION)
        # A run keeps the resource that it began with, and the switch may come in the middle of it.
        latest = read_one(cluster, "AWX", self.instance.name) if self.restore else None
        self._is_outdated = bool(latest) and annotation(latest, RESTORED_ANNOTATION) != self._restored

    def _specs_to_fall_back_on(self, cluster: Cluster) -> list[Object]:
        """Those with an older image than the resource's, if one is to be run; the better first."""
        state, given = self.stored, self.resource.get("spec") or {}
        if not state:
            return []
        if image := state.setback.image:
            if state.setback.wish == self.wish:
                return [spec | image_fields(image) for spec in (served_spec(self, cluster), given)]
            # A new wish counts only once the data has the old image's schema again.
            if state.migrated != image or state.change.phase:
                return [given | image_fields(image)]
        # Another change that goes before an upgrade.
        is_first = (
            state.change.purpose in (Purpose.RESTART, Purpose.KEY, Purpose.POSTGRES)
            and state.change.phase is not Changing.HALTED
        )
        is_ahead = is_first and state.migrated not in ("", self.instance.images.awx)
        return [given | image_fields(state.migrated)] if is_ahead else []

    @property
    def key_wish(self) -> str:
        return checksum(self.wish, self.request(Rotatable.SECRET_KEY))

    def request(self, what: Rotatable) -> str:
        """A checksum of the annotation that asks for its rotation, if there is one."""
        given = annotation(self.resource, what.annotation).strip()
        return given and checksum(given)

    def is_rotation_due(self, what: Rotatable) -> bool:
        state = self.stored
        return bool(state and state.version and self.request(what) not in ("", state.rotated.get(what)))

    @property
    def admin_password_mark(self) -> str:
        """`SALT-CHECKSUM`. The salt is a private key, so the state gives nothing to guess a password by."""
        password, salt = self.inputs.admin.data.get("password"), self.inputs.work_signing.data
        return f"{checksum(salt)[:6]}-{checksum(salt, password)}" if password and salt else ""

    @property
    def has_new_admin_password(self) -> bool:
        """Only a change of the Secret counts, so that a password which was set in AWX stays."""
        mark, known = self.admin_password_mark, self.state.password
        return bool(mark) and mark != known and mark[:6] == known[:6]

    @property
    def live_server(self) -> Object | None:
        """The StatefulSet of the managed database that the Secret names."""
        host = self.inputs.database_service
        older = [older.name for older in OlderPostgres.all(self.instance)]
        return self.live("StatefulSet", host) if host in older else self.database

    @property
    def server_major(self) -> int:
        """PostgreSQL's major version; 0 while it is not known."""
        named = major_of(self.instance.images.postgres) if self.inputs.managed_database else None
        return named or (int(self.state.server) if self.state.server.isdecimal() else 0)

    @property
    def postgres_fields(self) -> Object:
        """What a spec needs for a new managed database like this one, whatever it asks for by now."""
        instance = self.instance
        is_usual = instance.postgres_major == POSTGRES_MAJOR and not self.asked.postgres_version
        if is_usual or not self.inputs.managed_database:
            return {}
        image = instance.own_postgres_image and instance.kept_postgres_image
        kept = {f"postgres_{key}": value for key, value in image_fields(image).items()} if image else {}
        return {"postgres_version": instance.postgres_major, **kept}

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
            restore
            and (self._is_outdated or restore.phase == Restoring.SWITCHED or restore.uid == self._restored)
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

    @property
    def key(self) -> SecretKey:
        return self._resolved[2]

    @property
    def admin_is_unknown(self) -> bool:
        return self._resolved[3]

    @cached_property
    def _resolved(self) -> tuple[Secrets, State, SecretKey, bool]:
        secrets = Secrets(self, self.stored)
        inputs, claim = secrets.inputs, self.database_claim
        place = [] if inputs.managed_database else [inputs.database.word(key) for key in ("host", "port")]
        volume = claim["metadata"]["uid"] if claim and inputs.managed_database else ""
        state = self.stored or self._state_from_status(inputs)
        if volume and state.volume and state.volume == annotation(claim, IN_USE):  # It has just been copied.
            state = replace(state, volume=volume, checked="", server="")
        state = state.on(checksum(place, inputs.database.text("database")), volume)
        if self.stored and self.frozen and not state.migrated:
            state = replace(state, migrated=self._running_image, version=image_tag(self._running_image))
        admin_is_unknown = secrets.admin_may_be_lost and not (state.admin or state.migrated or state.checked)
        if admin_is_unknown or state.admin == self.spec.admin_user:
            secrets.leave_admin_absent()
        state = self._with_schema_guessed(state)
        if self.is_rotation_due(Rotatable.SECRET_KEY) or state.change.purpose is Purpose.KEY:
            SecretKey(self, secrets, state).stay_on_the_proven_one()
        key = SecretKey(self, secrets, state)
        state = replace(state, place=place_of(inputs.database, self.resource), fallbacks=secrets.fallbacks)
        if key.is_proven and not self.is_held:
            state = key.on_record(state)
        return secrets, state, key, admin_is_unknown

    def _with_schema_guessed(self, state: State) -> State:
        """Without a record, the running image counts as the schema's, so that another is an upgrade."""
        course = state.change
        if state.version or course.has_stopped_awx or course.starts_awx:
            return state
        if state.migrated == self.instance.images.awx and not course.phase:
            return replace(state, migrated="")  # The guess has served, and only a migration can tell.
        is_upgrade = not state.migrated and not state.paused and self._runs_another_image
        return replace(state, migrated=self._running_image) if is_upgrade else state

    @cached_property
    def spec_checksum(self) -> str:
        given = self.resource.get("spec") or {}
        lasting = {
            key: value for key, value in given.items() if key not in ("auto_upgrade", "idle_deployment")
        }
        if self.asked.postgres_version:  # which an annotation may give
            lasting["postgres_version"] = self.asked.postgres_version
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

    @cached_property
    def mode(self) -> Mode:
        """Raises Stalled if an input is unsound, unless nothing would be built from it."""
        if self.spec.idle_deployment:
            return Mode.IDLE
        try:
            is_set_up = self.secrets.all_present
        except Stalled:
            if not self.frozen:
                raise
            return Mode.FROZEN_WITHOUT_INPUTS
        return Mode.FROZEN if self.frozen else Mode.SERVING if is_set_up else Mode.SETTING_UP

    @property
    def frozen(self) -> bool:
        """Deleting a Deployment is a way out, as it is upstream."""
        has_been_ready = self.stored.settled if self.stored else self.status.image
        return bool(
            not self.spec.auto_upgrade and has_been_ready and self._deployments and not self.is_thawed
        )

    @property
    def is_thawed(self) -> bool:
        """A hold is put on a frozen instance and taken off, if nothing else would go through with it."""
        state = self.stored
        is_due = state and (state.hold != self.asked.hold or state.change.purpose is Purpose.RESTART)
        return bool(state and is_due and state.settled == self.spec_checksum)

    @property
    def _deployments(self) -> list[Object]:
        """Those that run AWX, unless one is absent."""
        web, task = (
            self.own("Deployment", name) for name in (self.instance.names.web, self.instance.names.task)
        )
        return [web, task] if web and task else list(filter(None, [self.unsplit_deployment]))

    @property
    def _runs_another_image(self) -> bool:
        is_running = not self.restore and any(item["spec"].get("replicas") for item in self._deployments)
        return is_running and self._running_image not in ("", self.instance.images.awx)

    @property
    def _running_image(self) -> str:
        containers = self._deployments[0]["spec"]["template"]["spec"]["containers"]
        return next((item["image"] for item in containers if item["name"] == self.instance.names.web), "")

    def _lost_record(self) -> State | None:
        """None where the status can stand in for it: not once that is lost too, or may be of earlier data."""
        if self.status.image and not self._restored:
            return None
        # Web and task are started only on a database that has been migrated for them.
        is_running = not self.restore and any(item["spec"].get("replicas") for item in self._deployments)
        if is_running and not self.spec.auto_upgrade:
            image = self._running_image
            settled = self.spec_checksum if image == self.instance.images.awx else image
            return State(restored=self._restored, settled=settled)
        return State(restored=self._restored) if self._restored else None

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
        known = State(copied=status.migratedFromSecret, settled=settled, sizes=sizes)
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
