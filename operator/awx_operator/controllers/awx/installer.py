"""The steps of the installer role.

Each step looks at the cluster afresh and guards itself, so none can act on what an earlier one saw.
A step may raise Stalled.
"""

from dataclasses import replace
from functools import cached_property

from awx_operator.archive import restore_ledger
from awx_operator.controllers.awx.database_work import DatabaseWork
from awx_operator.controllers.awx.postgres_upgrade import PostgresUpgrade
from awx_operator.controllers.awx.restore_hold import RestoreHold
from awx_operator.core.changes import amend, apply, apply_or_delete, remove, written_by_upstream
from awx_operator.core.cluster import Cluster, named
from awx_operator.core.findings import Finding, Stalled, stalled, waiting, warning
from awx_operator.core.objects import Object, condition, name_of
from awx_operator.diagnosis.workloads import Diagnosis, is_rolled_out
from awx_operator.instance import preflight
from awx_operator.instance.database_place import other_user
from awx_operator.instance.ownership import check_own, is_labelled_as, is_own, self_labelling
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import DONE, State, pairs, pairs_text
from awx_operator.instance.storage import Storage, keeping_claims
from awx_operator.manifests import configuration, network
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.metrics import CronJobs
from awx_operator.spec.advice import unused_fields
from awx_operator.spec.environment import Environment


class Installer:
    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        self._resource, self._cluster, self._environment = resource, cluster, environment
        self._diagnosis = Diagnosis(cluster, resource["metadata"]["namespace"])

    @cached_property
    def _awx(self) -> Situation:
        return Situation(self._resource, self._cluster, self._environment)

    @property
    def _instance(self) -> Instance:
        return self._awx.instance

    @cached_property
    def _storage(self) -> Storage:
        return Storage(self._awx, self._diagnosis)

    @cached_property
    def _upgrade(self) -> PostgresUpgrade:
        return PostgresUpgrade(self._awx, self._diagnosis)

    @cached_property
    def _work(self) -> DatabaseWork:
        return DatabaseWork(self._awx, self._diagnosis, self._upgrade)

    @cached_property
    def _hold(self) -> RestoreHold:
        return RestoreHold(self._awx, self._diagnosis)

    def keeping(self) -> list[Object]:
        """Asks nothing of the spec, since people delete an AWX that is stalled."""
        return keeping_claims(self._resource, self._cluster)

    def input_findings(self) -> list[Finding]:
        awx = self._awx
        if awx.frozen and not awx.spec.idle_deployment:
            return self._frozen_warnings()
        preflight.check(awx)
        if not awx.spec.idle_deployment:
            check_own(self._objects(), awx.resource, self._cluster, _has_labels_of)
            self._upgrade.check_image()
        if not awx.spec.idle_deployment and (user := self._other_user()):
            raise Stalled(
                "DatabaseInUse",
                f"Secret {awx.inputs.database.name} leads to the database of AWX {user}; name another in "
                "postgres_configuration_secret, or delete that AWX",
            )
        unused = unused_fields(
            awx.spec, managed_database=awx.inputs.managed_database, openshift=awx.instance.openshift
        )
        return [
            *awx.secrets.warnings,
            *self._upgrade.warnings(),
            *self._work.warnings(),
            *self._storage.warnings(),
            *awx.spec_warnings,
            *unused,
        ]

    def trial(self) -> list[Object]:
        """The objects that users' values shape, for a dry run."""
        # A dry run cannot take upstream's fields over, so it would see them mixed with ours.
        if not self._may_change() or any(map(written_by_upstream, self._deployments().values())):
            return []
        changes = [
            *self._storage.stateful_set(),
            *self._config_maps(),
            *self._network(),
            *self._surroundings(),
            *self._workloads(),
        ]
        return [change for change in changes if change["mode"] == "apply"]

    def exposure(self) -> list[Object]:
        """First, since a dry run does not try node ports: a refusal then leaves nothing half done."""
        return self._network() if self._may_change() else []

    def record(self) -> list[Object]:
        """The resource's own labels, the state so far, and the replica counts of a pause."""
        awx, instance = self._awx, self._instance
        state = awx.stored if awx.frozen and awx.stored else awx.state
        if not awx.frozen and (state.settled != awx.spec_checksum or not awx.spec.auto_upgrade):
            state = replace(state, settled="")
        if not awx.frozen:
            state = replace(state, upgrade=self._upgrade.phase)
        if awx.frozen:
            state = replace(state, place=self._place_of_frozen(state))
        elif awx.spec.idle_deployment and not (awx.stored and awx.stored.place == state.place):
            state = replace(state, place="")  # It keeps a database that it has, and claims no other.
        saved, stopping = pairs(state.paused), self._workloads_to_stop()
        stopped = {key: saved.get(key, str(live["spec"]["replicas"])) for key, live in stopping.items()}
        resumed = {key: count for key, count in saved.items() if key not in stopped}
        state = replace(state, paused=pairs_text(stopped), held=awx.restore.ticket if awx.restore else "")
        is_labelled = awx.spec.set_self_labels and not (awx.frozen or awx.spec.idle_deployment)
        is_first_sight = not (awx.stored and awx.stored.place)
        return [
            *(self_labelling(awx.resource, instance.fixed_labels) if is_labelled else []),
            *([] if awx.frozen else awx.key.keeping()),
            *(restore_ledger.entering_all(self._cluster, instance.name) if is_first_sight else []),
            *self._scaling(resumed),
            # The counts are written down before they are lost.
            state.save(instance),
            *(amend(live, spec={"replicas": 0}) for live in stopping.values()),
        ]

    def secrets(self) -> list[Object]:
        return self._awx.secrets.changes() if self._may_change() else []

    def database(self) -> list[Object]:
        return [*self._storage.database_changes(), *self._upgrade.older_server()] if self._may_build() else []

    def configuration(self) -> list[Object]:
        return self._configuration() if self._may_build() else []

    def growth(self) -> list[Object]:
        return self._storage.growth() if self._may_build() else []

    def restore(self) -> list[Object]:
        """Also when the instance is frozen, since its turn would otherwise never end."""
        return self._hold.changes(database_runs=self._work.server_runs)

    def migration(self) -> list[Object]:
        return self._work.migration_changes() if self._may_build() else []

    def migration_findings(self, refused_growth: str = "") -> list[Finding]:
        if self._awx.spec.idle_deployment:
            return [waiting("Idle", "AWX is scaled to zero; set idle_deployment to false to start it")]
        if held := self._hold.findings():
            return [*held, *self._work.server_findings()]
        if self._awx.frozen:
            stopped = self._awx.stored and self._awx.stored.paused
            return [waiting("RollingOut", "About to start web and task again")] if stopped else []
        refusals = (
            [warning("VolumeUnchanged", f"A claim keeps its size: {refused_growth}")]
            if refused_growth
            else []
        )
        return [*refusals, *self._work.migration_findings()]

    def workloads(self) -> list[Object]:
        if not self._may_build() or not self._work.is_fit_for_pods or self._keeps_awx_stopped:
            return []
        state, workloads = self._awx.state, self._workloads()
        # These were stopped until the restored data was migrated. They start on their new template.
        counted = [
            f"Deployment/{name_of(item['object'])}"
            for item in workloads
            if "replicas" in item["object"]["spec"]
        ]
        saved = {key: count for key, count in pairs(state.paused).items() if key not in counted}
        resumed = (
            [*self._scaling(saved), replace(state, paused="").save(self._instance)] if state.paused else []
        )
        # Again, since a Secret may have changed in this run, and a pod keeps the files it starts with.
        credentials = apply(configuration.credentials(self._instance, self._awx.inputs))
        unsplit = map(remove, filter(None, [self._awx.unsplit_deployment]))
        return [credentials, self._awx.key.copy(), *unsplit, *workloads, *self._suspensions(), *resumed]

    def initialisation(self) -> list[Object]:
        if not self._may_build():
            return []
        state, jobs = self._work.initialisation()
        if self._is_up_to_date(state):
            state = replace(state, settled=self._awx.spec_checksum)
        return [state.save(self._instance), *jobs]

    def health_findings(self) -> list[Finding]:
        awx, diagnosis = self._awx, self._diagnosis
        deployments = self._deployments()
        if awx.frozen:
            deployments = {name: live for name, live in deployments.items() if live}
            database = awx.database if awx.database and awx.database["spec"]["replicas"] else None
            findings = []
            server = (
                diagnosis.workload("StatefulSet", name_of(database), database, "StartingDatabase")
                if database
                else []
            )
        else:
            server = self._work.server_findings()
            findings = [*self._work.initialisation_findings(), *self._route_findings(), *self._unrecorded()]
        for name, live in deployments.items():
            findings += diagnosis.workload("Deployment", name, live, "RollingOut")
        # While the managed database is down, that others cannot reach it is only a symptom.
        causes = [item for item in findings if not server or item.reason != "DatabaseUnreachable"]
        return [*server, *causes, *self._hold.cleanup_findings()]

    def status(self) -> Object:
        awx, state = self._awx, self._awx.state
        if state.settled != awx.spec_checksum and awx.frozen:
            return {}
        return awx.secrets.status() | {
            "adminUser": awx.spec.admin_user,
            "image": awx.instance.images.awx,
            "version": state.version or None,
            "migratedFromSecret": state.copied or None,
            **({"upgradedPostgresVersion": "15"} if state.upgrade == DONE else {}),
            "URL": network.url(awx.instance, self._route()) or None,
        }

    def _may_change(self) -> bool:
        if self._awx.frozen or self._awx.spec.idle_deployment:
            return False
        preflight.check(self._awx)
        return True

    def _may_build(self) -> bool:
        return self._may_change() and self._awx.secrets.all_present

    def _is_up_to_date(self, state: State) -> bool:
        awx = self._awx
        work_done = self._work.is_fit_for_pods and state.initialised == awx.initialisation_checksum(
            awx.inputs
        )
        return work_done and all(map(is_rolled_out, self._deployments().values()))

    def _unrecorded(self) -> list[Finding]:
        """The work can end between two steps. Ready waits for its record, on which a freeze rests."""
        state = self._awx.state
        if state.settled == self._awx.spec_checksum or not self._may_build():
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

    def _other_user(self) -> str:
        namespace = self._awx.resource["metadata"]["namespace"]
        return other_user(self._cluster, self._awx.state.place, namespace, self._instance.name)

    def _place_of_frozen(self, state: State) -> str:
        """Its pods stay on the database that they have, whatever the spec says by now."""
        try:
            return "" if self._other_user() else (self._awx.stored and state.place) or self._awx.state.place
        except Stalled:
            return state.place

    def _objects(self) -> list[Object]:
        return [
            *self._network(),
            *self._storage.database_changes(),
            *(item for item in self._configuration() if item["object"]["kind"] != "PersistentVolumeClaim"),
            *self._workloads(),
            self._awx.key.copy(),
        ]

    def _configuration(self) -> list[Object]:
        return [
            *self._config_maps(),
            apply(configuration.credentials(self._instance, self._awx.inputs)),
            *map(apply, configuration.permissions(self._instance)),
            *self._surroundings(),
        ]

    def _config_maps(self) -> list[Object]:
        wanted = configuration.config_maps(self._instance)
        return [apply_or_delete("ConfigMap", name, config_map) for name, config_map in wanted.items()]

    def _surroundings(self) -> list[Object]:
        return [apply(configuration.service_account(self._instance)), *self._storage.claim_changes()]

    def _network(self) -> list[Object]:
        instance, wanted = self._instance, self._instance.spec.ingress_type
        return [
            apply(network.service(instance)),
            apply_or_delete(
                "Ingress", instance.names.ingress, network.ingress(instance) if wanted == "Ingress" else None
            ),
            apply_or_delete(
                "Route",
                instance.name,
                network.route(instance, self._awx.inputs.route_tls) if wanted == "Route" else None,
            ),
        ]

    def _workloads(self) -> list[Object]:
        deployments = Deployments(self._instance, self._awx.inputs)
        return [
            *(
                apply(wanted, hand_over=[] if "replicas" in wanted["spec"] else ["spec.replicas"])
                for wanted in (deployments.web(), deployments.task())
            ),
            *map(apply, filter(None, CronJobs(self._instance, self._awx.inputs).all().values())),
        ]

    def _suspensions(self) -> list[Object]:
        """Upstream's Role cannot delete a CronJob."""
        instance, wanted = self._instance, CronJobs(self._instance, self._awx.inputs).all()
        return [
            amend(live, spec={"suspend": True})
            for found in self._cluster.read([named("CronJob", name) for name in wanted if not wanted[name]])
            for live in found
            if is_own(live, "AWX", instance.name, looks_so=is_labelled_as(live, instance.labels))
        ]

    def _deployments(self) -> dict[str, Object | None]:
        names = self._instance.names
        return {name: self._awx.live("Deployment", name) for name in (names.web, names.task)}

    @property
    def _keeps_awx_stopped(self) -> bool:
        awx = self._awx
        is_unmigrated_restore = awx.state.paused and awx.state.restored and not awx.state.version
        would_start_on_wrong_key = awx.state.paused and not awx.frozen and not awx.key.is_proven
        return bool(
            awx.is_held or is_unmigrated_restore or would_start_on_wrong_key or self._upgrade.is_under_way
        )

    def _workloads_to_stop(self) -> dict[str, Object]:
        """By KIND/NAME."""
        awx, idle, names = self._awx, self._awx.spec.idle_deployment, self._instance.names
        deployments = [awx.own("Deployment", name) for name in (names.web, names.task, self._instance.name)]
        workloads = [
            *(deployments if idle or self._keeps_awx_stopped else []),
            awx.own("StatefulSet", names.database) if idle and awx.inputs.managed_database else None,
        ]
        return {f"{live['kind']}/{name_of(live)}": live for live in workloads if live}

    def _scaling(self, counts: dict[str, str]) -> list[Object]:
        return [
            amend(live, spec={"replicas": int(count)})
            for key, count in counts.items()
            if (live := self._awx.live(*key.split("/")))
        ]

    def _route(self) -> Object | None:
        return (
            self._awx.live("Route", self._instance.name) if self._awx.spec.ingress_type == "Route" else None
        )

    def _route_findings(self) -> list[Finding]:
        admissions = (self._route() or {}).get("status", {}).get("ingress") or []
        refusals = [condition({"status": entry}, "Admitted", "False") for entry in admissions]
        if not refusals or not all(refusals):
            return []
        words = (refusals[0] or {}).get("message", "")
        return [stalled("Rejected", f"The router refuses Route {self._instance.name}: {words}")]


def _has_labels_of(live: Object, wanted: Object) -> bool:
    return is_labelled_as(live, wanted["metadata"]["labels"])
