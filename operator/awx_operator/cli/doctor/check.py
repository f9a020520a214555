"""What a check looks at, and what it answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from awx_operator.cli.live.api import Api
from awx_operator.cli.live.operators import Operators, find_operators
from awx_operator.cli.preview import offline
from awx_operator.cli.preview.rehearsal import rehearse
from awx_operator.cli.preview.stage import Stage
from awx_operator.core.objects import Object, manifest, name_of
from awx_operator.spec.crd import KINDS
from awx_operator.spec.environment import Environment


class Result(NamedTuple):
    level: Literal["ok", "warning", "failed", "skipped"]
    message: str


@dataclass(frozen=True)
class Subject:
    api: Api
    # From the user's files.
    resources: list[Object]
    companions: list[Object]

    @cached_property
    def operators(self) -> Operators:
        return find_operators(self.api)

    @cached_property
    def instances(self) -> list[Object]:
        return self.api.select("AWX")

    def live_resources(self) -> Iterator[Object]:
        """Kind by kind, so that one which may not be read hides none before it."""
        return (item for kind in KINDS for item in self.api.select(kind.name))

    @cached_property
    def planned(self) -> list[Object]:
        """The objects of the AWXs in the files; else, where there is none yet, of a default one."""
        resources = [item for item in self.resources if item["kind"] == "AWX"]
        if not resources and not self.instances:
            resources = [manifest("AWX", "awx")]
        given = [*self.companions, *offline.stand_ins(resources, self.companions)]
        given += [key for resource in resources for key in offline.stand_in_keys(resource)]
        stage = Stage(
            offline.Nowhere(self.api.namespace, offline.implied_groups(resources, openshift=False)), given
        )
        rehearse(resources, stage, lambda _: Environment({}))
        return [effect.manifest for effect in stage.effects.values() if effect.manifest]

    def still_to_make(self, *kinds: str) -> list[Object]:
        wanted = (item for item in self.planned if item["kind"] in kinds)
        return [item for item in wanted if not self.api.get(item["kind"], name_of(item))]
