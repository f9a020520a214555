"""What a backup keeps beside an AWX's spec: labels, annotations, mesh ingresses and backup schedules."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from awx_operator.core.changes import Change, create
from awx_operator.core.cluster import Cluster, labelled, read_one
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object, annotation, is_terminating, manifest, name_of
from awx_operator.manifests.backup_files import Companion, Snapshot, Surroundings
from awx_operator.manifests.parts import shortened
from awx_operator.spec.annotations import is_quiet_copy

SCHEDULE_LABEL = "awx.ansible.com/schedule"
# On a resource that a restore has made for a copy.
_FOR_COPY_ANNOTATION = "awx.ansible.com/restored-for-copy"
# These ask for something once, or tell what has become of this very resource.
_OF_THE_MOMENT = re.compile(
    r"awx\.ansible\.com/(restored.*|awaits-restore|copy-of|hold|force|retry|accept-key|rotate-.*|ran-.*|shard)"
    r"|awx\.ansible\.com/postgres-version"  # the saved spec has the version that the data had
    r"|ansible\.sdk\.operatorframework\.io/paused|kubectl\.kubernetes\.io/.*|velero\.io/.*"
    r"|app\.kubernetes\.io/operator-version|(operator-sdk|ansible-operator).*/.*"
)
# By these a deploying tool knows its own, and would delete them under a name that it does not expect.
_OF_ITS_DEPLOYER = re.compile(
    r"(.+\.)?(argoproj\.io|fluxcd\.io|helm\.sh|k14s\.io|cattle\.io|applyset\.kubernetes\.io|k8s\.io)/.*"
    r"|app\.kubernetes\.io/(instance|managed-by|part-of)"
)


def _without(pattern: re.Pattern[str], marks: Mapping[str, str] | None) -> dict[str, str]:
    return {key: value for key, value in (marks or {}).items() if not pattern.fullmatch(key)}


def _lasting_marks(resource: Object) -> Object:
    return {key: _without(_OF_THE_MOMENT, resource["metadata"].get(key)) for key in ("labels", "annotations")}


def surroundings_of(awx: Object, cluster: Cluster) -> Surroundings:
    kinds = get_args(Companion.model_fields["kind"].annotation)
    companions = [
        Companion(kind=item["kind"], name=name_of(item), spec=item["spec"], **_lasting_marks(item))
        for found in cluster.read([labelled(kind, {}) for kind in kinds])
        for item in sorted(found, key=name_of)
        if item.get("spec", {}).get("deployment_name") == name_of(awx) and not is_terminating(item)
    ]
    return Surroundings(
        namespace=awx["metadata"].get("namespace", ""), companions=companions, **_lasting_marks(awx)
    )


def waiting_for_release(resource: Object, awx: Object | None) -> list[Finding]:
    if not (annotation(resource, _FOR_COPY_ANNOTATION) and awx and is_quiet_copy(awx)):
        return []
    return [
        waiting(
            "Held", f"This was restored for the copy {name_of(awx)}, and is inactive until that is released"
        )
    ]


def is_for_a_copy(resource: Object) -> bool:
    return bool(annotation(resource, _FOR_COPY_ANNOTATION))


@dataclass(frozen=True)
class Homecoming:
    snapshot: Snapshot
    name: str
    namespace: str

    def marks(self, saved: Surroundings | Companion | None = None) -> dict[str, dict[str, str]]:
        """The labels and annotations of the AWX, or of a companion."""
        saved = saved or self.snapshot.surroundings
        is_home = (self.snapshot.name, self.snapshot.surroundings.namespace) == (self.name, self.namespace)
        marks = {"labels": saved.labels, "annotations": saved.annotations}
        return (
            marks if is_home else {key: _without(_OF_ITS_DEPLOYER, values) for key, values in marks.items()}
        )

    def companions(self, cluster: Cluster, *, is_copy: bool) -> list[Change]:
        """Those that exist are kept as they are. Where the original has the name, the copy's gets another."""
        changes = []
        for saved in self.snapshot.surroundings.companions:
            name, marks = saved.name, self.marks(saved)
            live = read_one(cluster, saved.kind, name)
            if live and live.get("spec", {}).get("deployment_name") != self.name:
                name = shortened(f"{self.name}-{name.removeprefix(f'{self.snapshot.name}-')}")
            notes = marks["annotations"] | ({_FOR_COPY_ANNOTATION: self.name} if is_copy else {})
            spec = saved.spec | {"deployment_name": self.name}
            # Whoever deleted a schedule and kept its backups does not want them pruned now.
            if (
                saved.kind == "AWXBackupSchedule"
                and cluster.read([labelled("AWXBackup", {SCHEDULE_LABEL: shortened(name)})])[0]
            ):
                spec["suspend"] = True
            changes.append(create(manifest(saved.kind, name, marks["labels"], notes, spec=spec), owned=False))
        return changes
