"""Putting the data under a new secret key.

Secret NAME-next-key holds the new one from before the Job's one transaction until it has replaced the old one
everywhere. So at any instant either that or the key in use opens all the data, and the Job can tell which.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from awx_operator.core.changes import Change, create, remove
from awx_operator.core.cluster import Cluster
from awx_operator.core.findings import Finding, warning
from awx_operator.core.objects import Object, annotation
from awx_operator.instance import generated
from awx_operator.instance.ownership import in_the_way, is_labelled_as
from awx_operator.instance.secret_key import digest_of
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State
from awx_operator.manifests import keys
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.parts import secret
from awx_operator.spec.annotations import Rotatable

_WHAT = Rotatable.SECRET_KEY
# On the next key: the restore that the data came from. After another, the key is of no use.
_DATA_ANNOTATION = "awx.ansible.com/restored"


@dataclass(frozen=True)
class KeyRotation:
    awx: Situation
    cluster: Cluster

    @property
    def is_wanted(self) -> bool:
        awx = self.awx
        return awx.is_rotation_due(_WHAT) and awx.key.is_proven and not self.obstacle

    @property
    def obstacle(self) -> str:
        return "" if self._is_supplied else self._why_not_writable

    @property
    def was_begun(self) -> bool:
        return bool(self.next_key) and (
            digest_of(self.next_key) != self.awx.key.digest or not self.awx.key.is_proven
        )

    @cached_property
    def next_key(self) -> Secret | None:
        live, awx = self._live, self.awx
        is_for_this_data = live and annotation(live, _DATA_ANNOTATION) == awx.state.restored
        return awx.secret(awx.instance.names.next_key) if is_for_this_data else None

    def warnings(self) -> Iterator[Finding]:
        if self.awx.is_rotation_due(_WHAT) and self.obstacle:
            cure = "put the new key in a Secret, and name that in secret_key_secret"
            yield warning("RotationWaits", f"{self.obstacle}. To rotate the key, {cure}")

    def check_name(self) -> None:
        """Raises Stalled."""
        name = self.awx.instance.names.next_key
        if self.awx.live("Secret", name) and not self._live:
            raise in_the_way("Secret", name)

    def staging(self) -> list[Change]:
        """It has no owner, since it may soon be the only key to the data."""
        awx = self.awx
        key = awx.secrets.named_key.data["secret_key"] if self._is_supplied else keys.password()
        staged = secret(awx.instance.names.next_key, awx.instance.labels, {"secret_key": key})
        staged["metadata"]["annotations"] = {_DATA_ANNOTATION: awx.state.restored}
        return [*map(remove, filter(None, [self._live])), create(staged, owned=False)]

    def switching(self) -> tuple[list[Change], State]:
        """The changes that must come before the state's."""
        awx, new, name = self.awx, self.next_key, self.awx.secrets.named_key.name
        assert new
        own = (
            []
            if self._why_not_writable
            else [generated.setting(awx, name, "secret_key", new.data["secret_key"])]
        )
        rotated = awx.state.rotated | {_WHAT: awx.request(_WHAT)}
        return [*own, awx.key.copy(new)], replace(awx.state, key={name: digest_of(new)}, rotated=rotated)

    def unstaging(self) -> list[Change]:
        return [remove(self._live)] if self._live else []

    @property
    def _live(self) -> Object | None:
        live = self.awx.live("Secret", self.awx.instance.names.next_key)
        return live if live and is_labelled_as(live, self.awx.instance.labels) else None

    @property
    def _is_supplied(self) -> bool:
        return digest_of(self.awx.secrets.named_key) != self.awx.key.digest

    @cached_property
    def _why_not_writable(self) -> str:
        name = self.awx.secrets.named_key.name
        return generated.why_not_writable(self.awx, "secret_key_secret", name, self.cluster)
