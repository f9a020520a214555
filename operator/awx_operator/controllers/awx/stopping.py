"""When web, task and the database are scaled to zero, and how they get their replicas back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from awx_operator.controllers.awx.postgres_upgrade import PostgresUpgrade
from awx_operator.core.changes import Change, amend
from awx_operator.core.objects import Object, name_of
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State


@dataclass(frozen=True)
class Stopping:
    awx: Situation
    upgrade: PostgresUpgrade

    @property
    def is_wanted(self) -> bool:
        """For another reason than an upgrade of AWX or a new key."""
        return self.awx.spec.idle_deployment or self._must_stay_off_the_data

    @property
    def keeps_awx_stopped(self) -> bool:
        return self._must_stay_off_the_data or self.awx.state.change.has_stopped_awx

    @property
    def is_done(self) -> bool:
        return not any(live["spec"]["replicas"] for live in self._deployments)

    @property
    def _must_stay_off_the_data(self) -> bool:
        awx = self.awx
        is_unmigrated_restore = awx.state.paused and awx.state.restored and not awx.state.version
        would_start_on_wrong_key = awx.state.paused and not awx.frozen and not awx.key.is_proven
        return bool(
            awx.is_held or is_unmigrated_restore or would_start_on_wrong_key or self.upgrade.is_under_way
        )

    def around(self, state: State, *, may_stop: bool) -> list[Change]:
        """Saves the state between starting and stopping, so that no count is ever lost."""
        stopping = self._workloads_to_stop() if may_stop else {}
        stopped = {key: state.paused.get(key, live["spec"]["replicas"]) for key, live in stopping.items()}
        if state.change.starts_awx:  # only on their new template; see `resuming`
            stopped |= {key: count for key, count in state.paused.items() if key.startswith("Deployment/")}
        return [
            *self._scaling({key: count for key, count in state.paused.items() if key not in stopped}),
            replace(state, paused=stopped).save(self.awx.instance),
            *(amend(live, spec={"replicas": 0}) for live in stopping.values()),
        ]

    def resuming(self, workloads: list[Change]) -> list[Change]:
        """After these, so that what was stopped for a migration starts on its new template."""
        state = self.awx.state
        counted = [
            f"Deployment/{name_of(item['object'])}"
            for item in workloads
            if "replicas" in item["object"]["spec"]
        ]
        saved = {key: count for key, count in state.paused.items() if key not in counted}
        return self._scaling(saved)

    @property
    def _deployments(self) -> list[Object]:
        instance = self.awx.instance
        names = (instance.names.web, instance.names.task, instance.name)
        return [live for name in names if (live := self.awx.own("Deployment", name))]

    def _workloads_to_stop(self) -> dict[str, Object]:
        """By KIND/NAME."""
        awx, idle, names = self.awx, self.awx.spec.idle_deployment, self.awx.instance.names
        workloads = [
            *(self._deployments if idle or self.keeps_awx_stopped else []),
            awx.own("StatefulSet", names.database) if idle and awx.inputs.managed_database else None,
        ]
        return {f"{live['kind']}/{name_of(live)}": live for live in workloads if live}

    def _scaling(self, counts: Mapping[str, int]) -> list[Change]:
        return [
            amend(live, spec={"replicas": count})
            for key, count in counts.items()
            if (live := self.awx.live(*key.split("/")))
        ]
