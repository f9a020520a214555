"""Whose a backup's files are. A resource may be the one that made them, its successor, or a mere copy."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from awx_operator.archive.record import Record, has_lost_result, made_at, record_of, result_of
from awx_operator.core.changes import Change, amend
from awx_operator.core.cluster import Reader, read_one
from awx_operator.core.objects import Object, annotation, created_at, name_of
from awx_operator.manifests.parts import checksum
from awx_operator.spec.backup import BackupStatus

# `UID SECONDS`: this very resource may delete its files, unless their origin has made others since then.
_SUCCESSOR_ANNOTATION = "awx.ansible.com/successor"
# A provisioner names a volume after the one claim that it is for. Others may lead to a shared export.
_PROVISIONED = re.compile(r".+-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def origin_of(resource: Object, cluster: Reader) -> str:
    """NAMESPACE/CLUSTER. Of what a namespaced Role can read, only the authority tells clusters apart."""
    authority = read_one(cluster, "ConfigMap", "kube-root-ca.crt") or {}
    return f"{resource['metadata']['namespace']}/{checksum((authority.get('data') or {}).get('ca.crt'))}"


@dataclass(frozen=True)
class Provenance:
    backup: Object
    cluster: Reader

    @cached_property
    def record(self) -> Record:
        return record_of(self.backup)

    @property
    def is_original(self) -> bool:
        uid, result = self.backup["metadata"]["uid"], result_of(self.backup)
        if self.record.uid:
            return bool(self.record.uid == uid)
        if not result:
            return not has_lost_result(self.backup)
        if self._is_renamed:
            return False
        if result.get("s3URL"):
            return bool(result["s3URL"].endswith(f"-{uid[:8]}"))
        return not self.record.status.backupDirectory or made_at(self.backup) == created_at(self.backup)

    @property
    def is_at_home(self) -> bool:
        """No other resource of this name can exist where the backup was made."""
        return self.is_original or self.record.origin == self._here

    @property
    def is_from_another_cluster(self) -> bool:
        """The namespace was rebuilt, or else it was cloned and its original lives on."""
        namespace = self.record.origin.partition("/")[0]
        return namespace == self.backup["metadata"].get("namespace") and not self.is_at_home

    @property
    def may_share_files(self) -> bool:
        result = result_of(self.backup)
        claim = self._claim_of(result)
        return not self.is_at_home and bool("s3URL" in result or (claim and not self.owns_folder_on(claim)))

    def owns_folder_on(self, claim: Object) -> bool:
        if self.is_at_home:
            return True
        volume = claim["spec"].get("volumeName", "")
        in_same_cluster = self.record.origin.partition("/")[2] == self._here.partition("/")[2]
        is_unshared = _PROVISIONED.fullmatch(volume) and (in_same_cluster or volume != self.record.volume)
        return bool(is_unshared) and not self._is_renamed

    @property
    def successor_since(self) -> int:
        uid, _, seconds = annotation(self.backup, _SUCCESSOR_ANNOTATION).partition(" ")
        is_valid = uid == self.backup["metadata"]["uid"] and re.fullmatch(r"[0-9]{1,10}", seconds)
        return int(seconds) if is_valid and self.is_from_another_cluster else 0

    def succeeding(self, since: datetime) -> Change:
        note = {_SUCCESSOR_ANNOTATION: f"{self.backup['metadata']['uid']} {int(since.timestamp())}"}
        return amend(self.backup, metadata={"annotations": note})

    def marking(self) -> list[Change]:
        """Puts on record what only the original knows."""
        result = result_of(self.backup)
        is_marked = self.record.uid and (self.record.status.backupDirectory or not result)
        if is_marked or not self.is_original:
            return []
        return [self.recording(result)]

    def recording(self, result: Object, **more: object) -> Change:
        identity = {"uid": self.backup["metadata"]["uid"], "origin": self._here}
        if not result:
            return self.record.saving(self.backup, **identity)
        claim = self._claim_of(result)
        volume = claim["spec"].get("volumeName", "") if claim else ""
        return self.record.saving(
            self.backup, **identity, volume=volume, status=BackupStatus(**result), **more
        )

    def _claim_of(self, result: Object) -> Object | None:
        name = result.get("backupClaim")
        return read_one(self.cluster, "PersistentVolumeClaim", name) if name else None

    @cached_property
    def _here(self) -> str:
        return origin_of(self.backup, self.cluster)

    @property
    def _is_renamed(self) -> bool:
        return Record.on(self.backup).of not in ("", name_of(self.backup))
