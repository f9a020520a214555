"""The steps of the installer role, in their order."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from awx_operator.archive import restore_ledger
from awx_operator.controllers.awx.admission import Admission
from awx_operator.controllers.awx.change.conduct import Conduct
from awx_operator.controllers.awx.change.needs import Needs
from awx_operator.controllers.awx.database_work import DatabaseWork
from awx_operator.controllers.awx.extras import Extras
from awx_operator.controllers.awx.health import Health
from awx_operator.controllers.awx.hold import Holding
from awx_operator.controllers.awx.objects import Objects
from awx_operator.controllers.awx.passwords import Passwords
from awx_operator.controllers.awx.postgres_upgrade import PostgresUpgrade
from awx_operator.controllers.awx.provisions import Provisions
from awx_operator.controllers.awx.restore_hold import RestoreHold
from awx_operator.controllers.awx.schema_lock import SchemaLock
from awx_operator.controllers.awx.stopping import Stopping
from awx_operator.core.changes import remove, written_by_upstream
from awx_operator.core.cluster import ClusterForWork
from awx_operator.core.findings import Condition, Finding, Stalled, stalled, waiting, warning
from awx_operator.core.objects import Object, annotation, condition, name_of
from awx_operator.diagnosis.workloads import Diagnosis, is_rolled_out
from awx_operator.instance import preflight, served_spec
from awx_operator.instance.database_place import other_user
from awx_operator.instance.mode import Mode
from awx_operator.instance.ownership import self_labelling
from awx_operator.instance.phases import Changing, Upgrading
from awx_operator.instance.servers import IN_USE
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State
from awx_operator.instance.storage import Storage, keeping_claims
from awx_operator.manifests import network
from awx_operator.manifests.parts import checksum
from awx_operator.spec.advice import unused_fields
from awx_operator.spec.annotations import Rotatable
from awx_operator.workflow.hooks import Hook, Point
from awx_operator.workflow.steps import Plan, StepResult, step

_CHANGING = (Mode.SETTING_UP, Mode.SERVING)
_WITH_INPUTS = (*_CHANGING, Mode.IDLE, Mode.FROZEN)


class Installer(Plan):
    _cluster: ClusterForWork

    @step()
    def keeping(self) -> StepResult:
        """Asks nothing of the spec, since people delete or restore an AWX that is stalled."""
        return StepResult([*keeping_claims(self._resource, self._cluster), *self._lock.releasing()])

    @step()
    def input_findings(self) -> StepResult:
        awx = self._awx
        if awx.frozen and awx.mode is not Mode.IDLE:
            return StepResult(findings=self._frozen_warnings())
        preflight.check(awx)
        if awx.mode is not Mode.IDLE:
            self._objects.check_own()
            self._upgrade.check_image()
            self._conduct.move.check_image()
            if user := self._other_user():
                raise Stalled(
                    "DatabaseInUse",
                    f"Secret {awx.inputs.database.name} leads to the database of AWX {user}; name another "
                    "in postgres_configuration_secret, or delete that AWX",
                )
        warnings = [
            *awx.secrets.warnings,
            *self._upgrade.warnings(),
            *self._conduct.move.warnings(),
            *self._work.warnings(),
            *self._storage.warnings(),
            *self._holding.warnings(),
            *self._passwords.warnings(),
            *self._conduct.rotation.warnings(),
            *awx.spec_warnings,
            *(self._extras.findings() if awx.mode in _CHANGING else []),
            *unused_fields(
                awx.spec, managed_database=awx.inputs.managed_database, openshift=awx.instance.openshift
            ),
        ]
        return StepResult(findings=warnings)

    @step(*_CHANGING)
    def trial(self) -> StepResult:
        # A dry run cannot take upstream's fields over, so it would see them mixed with ours.
        if any(map(written_by_upstream, self._deployments.values())):
            return StepResult()
        return self._minding_the_original(StepResult(self._objects.shaped_by_users(), is_trial=True))

    @step(*_CHANGING)
    def exposure(self) -> StepResult:
        """First, since a dry run does not try node ports: a refusal then leaves nothing half done."""
        return self._minding_the_original(StepResult(self._objects.network()))

    @step(*_WITH_INPUTS)
    def record(self) -> StepResult:
        """The resource's own labels, the state so far, and the replica counts of a pause."""
        awx = self._awx
        state = self._state_of_frozen() if awx.frozen else self._state_so_far()
        is_labelled = awx.spec.set_self_labels and awx.mode in _CHANGING
        is_first_sight = not (awx.stored and awx.stored.place)
        may_cost_jobs = self._stopping.is_wanted or awx.state.change.phase is Changing.STOPPING
        changes = [
            *(self_labelling(awx.resource, awx.instance.fixed_labels) if is_labelled else []),
            *([] if awx.frozen else awx.key.keeping()),
            *(restore_ledger.entering_all(self._cluster, awx.instance.name) if is_first_sight else []),
            *self._holding.releasing_copy(),
            *self._stopping.around(
                replace(state, held=awx.restore.ticket if awx.restore else ""),
                may_stop=not may_cost_jobs or self._conduct.may_stop,
            ),
        ]
        return StepResult(changes, conditions=self._held())

    @step(*_CHANGING)
    def pod_security(self) -> StepResult:
        return Admission(self._awx).learning_the_policy()

    @step(*_CHANGING)
    def template_trial(self) -> StepResult:
        return Admission(self._awx).trying_templates()

    @step(*_CHANGING)
    def extras(self) -> StepResult:
        return StepResult(self._extras.changes())

    @step(*_CHANGING)
    def secrets(self) -> StepResult:
        return StepResult(self._awx.secrets.changes())

    @step(Mode.SERVING, Mode.IDLE, Mode.FROZEN)
    def change(self) -> StepResult:
        """Whatever would disturb running jobs goes through its phases here."""
        result = self._conduct.advance()
        # The Service is closed to users, and opened again, as the phase says.
        is_late = self._awx.mode is Mode.SERVING and self._objects.service_is_outdated
        return replace(result, changes=[*self._objects.network(), *result.changes]) if is_late else result

    @step(Mode.SERVING)
    def database(self) -> StepResult:
        if not self._conduct.may_change_database:
            return StepResult()
        if self._awx.state.change.phase in (Changing.NONE, Changing.APPLYING) and (
            rotation := self._passwords.database_rotation()
        ):
            return StepResult(rotation, again=True)
        return StepResult([*self._storage.database_changes(), *self._upgrade.older_server()])

    @step(Mode.SERVING)
    def configuration(self) -> StepResult:
        objects = self._objects
        return StepResult(objects.configuration() if self._conduct.may_configure else objects.permissions())

    @step(Mode.SERVING)
    def growth(self) -> StepResult:
        return StepResult(self._storage.growth(), if_refused=_keeping_its_size)

    @step(*_WITH_INPUTS)
    def restore(self) -> StepResult:
        """Also when the instance is frozen, since the lock would otherwise never be released."""
        return StepResult(self._hold.changes(database_runs=self._work.server_runs))

    @step(Mode.SERVING)
    def migration(self) -> StepResult:
        conduct = self._conduct
        is_checked = conduct.course.phase is Changing.CHECKING and conduct.way_back.check.complete
        return self._work.advance(may_migrate=conduct.may_migrate, is_next=is_checked)

    @step()
    def migration_findings(self) -> StepResult:
        return StepResult(findings=self._why_pods_must_wait())

    @step(Mode.SERVING)
    def workloads(self) -> StepResult:
        awx = self._awx
        if not self._work.is_fit_for_pods or self._stopping.keeps_awx_stopped or not self._conduct.may_deploy:
            return StepResult()
        workloads = self._objects.workloads()
        changes = [
            # Again, since a Secret may have changed in this run, and a pod keeps the files it starts with.
            *self._objects.settings(),
            awx.key.copy(),
            *map(remove, filter(None, [awx.unsplit_deployment])),
            *workloads,
            *self._conduct.pods.halting(False),
            *self._objects.suspensions(),
            *self._stopping.resuming(workloads),
            replace(awx.state, paused={}, hold=awx.asked.hold).save(awx.instance),
        ]
        return StepResult(changes)

    @step(Mode.SERVING)
    def initialisation(self) -> StepResult:
        awx = self._awx
        # What this does to a new version would be undone by its roll-back.
        if awx.state.change.phase is Changing.PROVING:
            return StepResult()
        if rotation := self._passwords.admin_rotation():
            return StepResult(rotation, again=True)
        state, changes = self._work.initialisation()
        if self._may_provide:
            state, changes = self._provisions.advance(state)
        if self._is_up_to_date(state):
            state = replace(state, settled=awx.spec_checksum)
            changes += [] if state.setback else [served_spec.saving(awx)]
        return StepResult([state.save(awx.instance), *changes])

    @step()
    def health_findings(self) -> StepResult:
        awx, diagnosis, deployments = self._awx, self._diagnosis, self._deployments
        if awx.frozen:
            deployments = {name: live for name, live in deployments.items() if live}
            server, findings = [], []
            if (database := awx.database) and database["spec"]["replicas"]:
                server = diagnosis.workload("StatefulSet", name_of(database), database, "StartingDatabase")
        else:
            server = self._work.server_findings()
            findings = [*self._work.initialisation_findings(), *self._route_findings(), *self._unrecorded()]
            findings += self._provisions.findings() if self._work.is_initialised else []
        for name, live in deployments.items():
            findings += diagnosis.workload("Deployment", name, live, "RollingOut")
        if awx.mode is Mode.FROZEN_WITHOUT_INPUTS:
            return StepResult(findings=[*server, *_causes(findings, server), *self._hold.cleanup_findings()])
        health = Health(awx, diagnosis, self._cluster)
        filling, conditions = health.volume_report()
        lost = health.database_findings() or ([] if findings or server else health.capacity_findings())
        findings = [
            *health.excusing(_causes(lost, server)),
            *self._conduct.findings_after_pods(),
            *server,
            *health.excusing(_causes(findings, server)),
            *self._hold.cleanup_findings(),
            *filling,
        ]
        return StepResult(health.learning(), findings=findings, conditions=[*self._held(), *conditions])

    @step(Mode.SERVING, Mode.FROZEN)
    def gateway_findings(self) -> StepResult:
        return self._extras.route_report()

    @step(*_WITH_INPUTS)
    def status(self) -> StepResult:
        awx, state = self._awx, self._awx.state
        if state.settled != awx.spec_checksum and awx.frozen:
            return StepResult()
        was_upgraded = state.upgrade == Upgrading.DONE or annotation(awx.database_claim, IN_USE) not in (
            "",
            "new",
        )
        status: Object = awx.secrets.status() | {
            "adminUser": awx.spec.admin_user,
            "image": awx.instance.images.awx,
            "version": state.version or None,
            "migratedFromSecret": state.copied or None,
            "postgresVersion": str(awx.server_major) if awx.server_major else None,
            **({"upgradedPostgresVersion": str(awx.instance.postgres_major)} if was_upgraded else {}),
            "URL": network.url(self._holding.exposed, self._route) or None,
        }
        return StepResult(status=status, hook=self._ready_hook(status))

    def is_in(self, modes: Collection[Mode]) -> bool:
        mode = self._awx.mode
        if mode in modes and mode in _CHANGING:
            preflight.check(self._awx)  # Again, since the cluster may have changed in this run.
        return mode in modes

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return Diagnosis(self._cluster, self._resource["metadata"]["namespace"])

    @cached_property
    def _lock(self) -> SchemaLock:
        return SchemaLock(self._resource, self._diagnosis)

    @cached_property
    def _awx(self) -> Situation:
        return Situation(self._resource, self._cluster, self._environment)

    @cached_property
    def _storage(self) -> Storage:
        return Storage(self._awx, self._diagnosis)

    @cached_property
    def _objects(self) -> Objects:
        return Objects(self._awx, self._storage, self._holding, self._cluster)

    @cached_property
    def _holding(self) -> Holding:
        return Holding(self._awx, self._cluster)

    @cached_property
    def _extras(self) -> Extras:
        return Extras(self._awx, self._holding, self._cluster)

    @cached_property
    def _provisions(self) -> Provisions:
        return Provisions(self._awx, self._diagnosis)

    @property
    def _may_provide(self) -> bool:
        work = self._work
        return work.is_initialised and work.is_fit_for_pods and work.server_runs and not self._awx.is_held

    @cached_property
    def _passwords(self) -> Passwords:
        return Passwords(self._awx, self._cluster)

    @cached_property
    def _conduct(self) -> Conduct:
        needs = Needs(self._awx, self._objects, self._passwords, self._cluster)
        return Conduct(self._awx, self._diagnosis, needs, self._work, self._stopping)

    @cached_property
    def _upgrade(self) -> PostgresUpgrade:
        return PostgresUpgrade(self._awx, self._diagnosis)

    @cached_property
    def _stopping(self) -> Stopping:
        return Stopping(self._awx, self._upgrade)

    @cached_property
    def _work(self) -> DatabaseWork:
        # A roll-back changes no schema, and AWX is down until it has ended.
        is_hooked = Point.BEFORE_MIGRATION in self.hooked and not self._awx.state.setback
        return DatabaseWork(self._awx, self._diagnosis, self._upgrade, self._lock, is_hooked)

    @cached_property
    def _hold(self) -> RestoreHold:
        return RestoreHold(self._awx, self._diagnosis)

    def _state_so_far(self) -> State:
        awx = self._awx
        state = replace(awx.state, upgrade=self._upgrade.phase)
        if state.settled != awx.spec_checksum or not (awx.spec.auto_upgrade or awx.is_thawed):
            state = replace(state, settled="")
        if not awx.has_new_admin_password:
            state = replace(state, password=awx.admin_password_mark or state.password)
        if not state.has_data:  # A new instance's values are new already.
            state = replace(
                state, rotated={what: awx.request(what) for what in Rotatable if awx.request(what)}
            )
        is_known = state.has_data or awx.status.image or awx.task_deployment
        if not (is_known or awx.is_held or awx.inputs.old_database):
            state = replace(state, shapes_job_pods=True)
        if awx.mode is Mode.IDLE and not (awx.stored and awx.stored.place == state.place):
            state = replace(state, place="")  # It keeps a database that it has, and claims no other.
        return state

    def _state_of_frozen(self) -> State:
        """Its pods stay on the database that they have, whatever the spec says by now."""
        awx = self._awx
        state = awx.stored or awx.state
        return replace(state, place="" if self._other_user() else state.place or awx.state.place)

    def _why_pods_must_wait(self) -> list[Finding]:
        awx = self._awx
        if awx.mode in (Mode.SERVING, Mode.IDLE, Mode.FROZEN) and (
            found := self._conduct.findings_before_pods()
        ):
            return found
        if awx.mode is Mode.IDLE:
            return [waiting("Idle", "AWX is scaled to zero; set idle_deployment to false to start it")]
        if held := self._hold.findings():
            return [*held, *self._work.server_findings()]
        if awx.frozen:
            stopped = awx.stored and awx.stored.paused
            return [waiting("RollingOut", "About to start web and task again")] if stopped else []
        return self._work.migration_findings()

    def _is_up_to_date(self, state: State) -> bool:
        awx = self._awx
        is_initialised = state.initialised == awx.initialisation_checksum(awx.inputs)
        return (
            self._work.is_fit_for_pods
            and not state.change.phase
            and self._conduct.may_deploy
            and is_initialised
            and self._provisions.is_done(state)
            and all(map(is_rolled_out, self._deployments.values()))
        )

    def _minding_the_original(self, result: StepResult) -> StepResult:
        """A copy's original may have the node port where this operator cannot see that AWX."""
        copy_of, port = self._awx.asked.copy_of, str(self._awx.spec.nodeport_port)
        if not copy_of or port not in copy_of.addresses:
            return result
        holding = replace(self._holding, taken=[port])
        instead = replace(
            result, changes=replace(self._objects, holding=holding).network(), findings=holding.warnings()
        )
        return replace(result, if_refused=lambda refusal: instead if "already allocated" in refusal else None)

    def _held(self) -> list[Condition]:
        conduct = self._conduct
        is_guarded = conduct.course.phase and not conduct.course.patient_until and conduct.guard.identity
        is_held = self._awx.asked.hold and (is_guarded or not conduct.pods.working)
        return self._holding.conditions(nothing_can_start=bool(is_held))

    def _unrecorded(self) -> list[Finding]:
        """The work can end between two steps. Ready waits for its record, on which a freeze rests."""
        state = self._awx.state
        if state.settled == self._awx.spec_checksum or self._awx.mode is not Mode.SERVING:
            return []
        return [waiting("RollingOut", "The rollout has just ended")] if self._is_up_to_date(state) else []

    def _frozen_warnings(self) -> list[Finding]:
        """Nothing will be changed, so nothing in the inputs is a reason to stop diagnosing."""
        try:
            state = self._awx.state
        except Stalled as problem:
            return [warning(problem.finding.reason, problem.finding.message)]
        key, name = self._awx.key, self._awx.inputs.secret_key.name
        if key.has_changed:
            return [
                warning("WrongKey", f"Secret {name} has a new key, which any new pod will get. {key.advice}")
            ]
        if state.settled == self._awx.spec_checksum:
            return []
        return [
            warning(
                "Frozen",
                "The spec or the default images have changed, but nothing is applied while "
                "auto_upgrade is false",
            )
        ]

    def _ready_hook(self, status: Object) -> Hook | None:
        awx = self._awx
        if Point.AFTER_READY not in self.hooked:
            return None
        latest = awx.live("AWX", awx.instance.name) or awx.resource
        occasion = checksum(awx.spec_checksum, awx.state.restored)
        return Hook.once_for(occasion, Point.AFTER_READY, latest, awx=awx.instance.name, status=status)

    def _other_user(self) -> str:
        namespace = self._resource["metadata"]["namespace"]
        return other_user(self._cluster, self._awx.state.place, namespace, self._awx.instance.name)

    @property
    def _deployments(self) -> dict[str, Object | None]:
        names = self._awx.instance.names
        return {name: self._awx.live("Deployment", name) for name in (names.web, names.task)}

    @property
    def _route(self) -> Object | None:
        awx = self._awx
        return awx.live("Route", awx.instance.name) if awx.spec.ingress_type == "Route" else None

    def _route_findings(self) -> list[Finding]:
        admissions = (self._route or {}).get("status", {}).get("ingress") or []
        refusals = [condition({"status": entry}, "Admitted", "False") for entry in admissions]
        if not refusals or not all(refusals):
            return []
        words = (refusals[0] or {}).get("message", "")
        return [stalled("Rejected", f"The router refuses Route {self._awx.instance.name}: {words}")]


def _causes(findings: list[Finding], server: list[Finding]) -> list[Finding]:
    """While the managed database is down, that others cannot reach it is only a symptom."""
    return [item for item in findings if not server or item.reason != "DatabaseUnreachable"]


def _keeping_its_size(refusal: str) -> StepResult:
    """A storage class that cannot grow is only a warning."""
    return StepResult(findings=[warning("VolumeUnchanged", f"A claim keeps its size: {refusal}")])
