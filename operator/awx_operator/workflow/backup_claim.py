"""The claim that backups go to: when it is made, and whether a pod may give it to a group."""

import re
from collections.abc import Iterable, Mapping

from awx_operator.core.changes import Change, create, remove
from awx_operator.core.findings import Stalled, waiting
from awx_operator.core.objects import Object, annotation, is_finished, label
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.ownership import MANAGED_BY
from awx_operator.instance.storage import differs, is_blank
from awx_operator.manifests.claims import backup_claim
from awx_operator.manifests.operation_pods import REGROUPS_ANNOTATION
from awx_operator.spec.backup import BackupOptions

MADE_FOR_ANNOTATION = "awx.ansible.com/made-for"
# As the scripts word it.
_DENIAL = re.compile(r"User \d+ cannot (write|read|delete) ")


def missing_claim(name: str) -> Stalled:
    return Stalled("ClaimMissing", f"Claim {name} does not exist; create it or change backup_pvc")


def providing(
    name: str, live: Object | None, labels: Mapping[str, str], options: BackupOptions
) -> list[Change]:
    """While it has no volume, a corrected class or size replaces a claim that a backup made."""
    if options.backup_pvc and not options.create_backup_pvc:
        return []
    wanted = backup_claim(name, labels, options)
    wanted["metadata"]["annotations"] = {MADE_FOR_ANNOTATION: "backups"}
    is_ours = live and label(live, MANAGED_BY) == "awx-operator"
    if live and is_ours and is_blank(live) and differs(wanted["spec"], live["spec"]):
        return [remove(live), create(wanted, owned=False)]
    return [create(wanted, owned=False)]


def may_regroup(name: str, live: Object | None, jobs: Iterable[Object], diagnosis: Diagnosis) -> bool:
    """A claim that this operator makes. Any other is tried as it is, and only then with a group."""
    if live is None or annotation(live, MADE_FOR_ANNOTATION):
        return True
    return any(annotation(job, REGROUPS_ANNOTATION) == name or _was_denied(job, diagnosis) for job in jobs)


def _was_denied(job: Object, diagnosis: Diagnosis) -> bool:
    has_ended = is_finished(job) or diagnosis.exit_behind_sidecar(job)
    failures = diagnosis.job(job, waiting("Queued", "")) if has_ended else []
    return any(_DENIAL.search(failure.message) for failure in failures)
