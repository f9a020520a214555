"""What an AWXBackup has made. Its annotation tells, since old CRDs prune a status and copies lose it."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Self

from pydantic import ValidationError

from awx_operator.core.changes import Change, amend
from awx_operator.core.objects import Object, annotation, created_at, name_of, present, timestamp
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.parts import label_value
from awx_operator.spec.backup import BackupStatus
from awx_operator.spec.base import Model

FOLDER_FORMAT = "/backups/tower-openshift-backup-%Y-%m-%d-%H%M%S"
_ANNOTATION = "awx.ansible.com/result"
_OPERATORS = ("OpenAPI-Generator", "ansible-operator")  # as field managers: upstream, and this one


class Record(Model):
    of: str = ""  # the resource's name
    uid: str = ""  # its uid when the backup was begun, which the folder's manifest has too
    origin: str = ""  # its namespace and cluster then
    volume: str = ""  # the volume of its claim then
    status: BackupStatus = BackupStatus()
    verification: str = ""
    flaw: str = ""  # `REASON: MESSAGE`, if the backup is whole but not good
    unsent: str = ""  # when it ended, while its upload waits for a key or a refusal of one
    askedAgain: int = 0
    hookIsDue: bool = False

    @classmethod
    def on(cls, backup: Object) -> Self:
        """It may be that of a backup of another name, from which this one was copied."""
        try:
            return cls.model_validate_json(annotation(backup, _ANNOTATION))
        except ValidationError:
            return cls()

    def saving(self, backup: Object, **changes: object) -> Change:
        text = self.model_copy(update=changes).model_dump_json(exclude_unset=True)
        return amend(backup, metadata={"annotations": {_ANNOTATION: text}})


def has_record(backup: Object) -> bool:
    return bool(annotation(backup, _ANNOTATION))


def record_of(backup: Object) -> Record:
    """A copy under another name starts anew."""
    record = Record.on(backup)
    return record if record.of == name_of(backup) else Record(of=name_of(backup))


def result_of(backup: Object) -> Object:
    """The status fields of a finished backup, ours or upstream's, whether or not its status is there.

    Empty unless the backup is whole. Only a good one has a `completionTime`.
    """
    record = record_of(backup)
    status = record.status.model_dump(exclude_unset=True)
    if not record.status.backupDirectory:
        status = backup.get("status") or {}
    if not status.get("backupDirectory"):
        return {}
    result = {key: status[key] for key in BackupStatus.model_fields if key in status and key != "progress"}
    if record.flaw or record.unsent or "verified" in result:
        return result
    named = _time_in_name(result["backupDirectory"])  # all that upstream's backups have
    return present(completionTime=named and timestamp(named)) | result


def is_good(backup: Object) -> bool:
    return _completion(result_of(backup)) is not None


def _completion(result: Object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(result.get("completionTime", "")).astimezone(UTC)
    return None


def made_at(backup: Object) -> datetime:
    """A resource that came back is younger than its backup."""
    result = result_of(backup)
    made = _completion(result) or _time_in_name(result.get("backupDirectory", ""))
    return min(filter(None, [made, created_at(backup)]))


def has_lost_result(backup: Object) -> bool:
    """It was begun as another resource of this name, and nothing tells what became of that."""
    if result_of(backup):
        return False
    if uid := record_of(backup).uid:
        return bool(uid != backup["metadata"]["uid"])
    labels = backup["metadata"].get("labels") or {}
    if labels.get(f"{LABEL}part-of") != label_value(name_of(backup)):
        return False
    # Earlier operators left only their labels. Velero brings back the managers too, with their old times.
    return f"{LABEL}operator-version" in labels and not any(
        entry["manager"] in _OPERATORS
        and f"{LABEL}operator-version" in str(entry.get("fieldsV1"))
        and entry.get("time", "") >= backup["metadata"]["creationTimestamp"]
        for entry in backup["metadata"].get("managedFields", [])
    )


def _time_in_name(folder: str) -> datetime | None:
    try:
        return datetime.strptime(folder, FOLDER_FORMAT).replace(tzinfo=UTC)
    except ValueError:
        return None
