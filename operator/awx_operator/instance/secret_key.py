"""Whether the secret key is known to be the one that encrypted the database."""

from dataclasses import dataclass, replace
from functools import cached_property

from awx_operator.core.changes import Change, apply
from awx_operator.core.objects import annotation
from awx_operator.instance.ownership import disowning
from awx_operator.instance.secrets import Secrets
from awx_operator.instance.state import State
from awx_operator.instance.survey import Survey
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.parts import checksum, secret
from awx_operator.spec.annotations import Rotatable

_ACCEPT_ANNOTATION = "awx.ansible.com/accept-key"


def digest_of(key: Secret | None) -> str:
    return checksum(key.data["secret_key"].strip()) if key and "secret_key" in key.data else ""


@dataclass(frozen=True)
class SecretKey:
    survey: Survey
    secrets: Secrets
    state: State

    @property
    def digest(self) -> str:
        return digest_of(self.secrets.inputs.secret_key)

    def on_record(self, state: State) -> State:
        """For when it is proven."""
        key = {self.secrets.inputs.secret_key.name: self.digest} if self.digest else {}
        return replace(state, key=key, key_is_restored=state.key_is_restored and not key)

    @cached_property
    def is_proven(self) -> bool:
        accepted = annotation(self.survey.resource, _ACCEPT_ANNOTATION).strip()
        if not self.digest or accepted == self.digest[:8]:
            return True
        if self._last_digest:
            return self._last_digest == self.digest
        # An instance that is taken over runs on its key.
        if self.state.key_is_restored or self.state.version:
            return True
        secrets = self.secrets
        return not secrets.inputs.old_database and (secrets.database_is_new or self.awaits_unused_database)

    @property
    def awaits_unused_database(self) -> bool:
        """A first install under a generated key, whose migration refuses a database that has been used."""
        return self.secrets.key_is_new and not (self.survey.status.image or self.state.has_data)

    @property
    def has_changed(self) -> bool:
        return bool(self._last_digest) and not self.is_proven

    @property
    def advice(self) -> str:
        copy = self.survey.instance.names.key_in_use
        cure = f"Put back the key from Secret {copy}" if self._is_kept else "Put the database's own key in it"
        acceptance = f"{_ACCEPT_ANNOTATION}={self.digest[:8]}"
        rotation = f"; to re-encrypt with the new key, run `awx-operator rotate {Rotatable.SECRET_KEY}`"
        return (
            f"{cure}{rotation if self._is_kept else ''}; or, to give up what that encrypted, "
            f"annotate the AWX with {acceptance}"
        )

    def stay_on_the_proven_one(self) -> None:
        """For a rotation to a key that the user has put in place: until it is done, the copy is AWX's key."""
        kept = self.survey.secret(self.survey.instance.names.key_in_use)
        if kept and self._is_kept and not self.is_proven:
            self.secrets.inputs = replace(self.secrets.inputs, secret_key=kept)

    @property
    def _is_the_copy(self) -> bool:
        return self.secrets.inputs.secret_key is not self.secrets.named_key

    def copy(self, key: Secret | None = None) -> Change:
        """An edit in place would otherwise leave the only key to the data in the running pods."""
        instance, data = self.survey.instance, (key or self.secrets.inputs.secret_key).data
        wanted = secret(
            instance.names.key_in_use, instance.labels, {"secret_key": data.get("secret_key", b"")}
        )
        return apply(wanted, owned=not self._is_the_copy)

    def keeping(self) -> list[Change]:
        """While it may be the only one, the copy must not go with the AWX."""
        copy = self.survey.live("Secret", self.survey.instance.names.key_in_use)
        is_only_one = self._is_the_copy or (self._is_kept and not self.is_proven)
        return disowning(copy, self.survey.resource) if is_only_one else []

    @property
    def _is_kept(self) -> bool:
        """The copy holds another key, which may be the right one."""
        kept = digest_of(self.survey.secret(self.survey.instance.names.key_in_use))
        return kept not in ("", self.digest) and self._last_digest in ("", kept)

    @cached_property
    def _last_digest(self) -> str:
        copy = self.survey.secret(self.survey.instance.names.key_in_use) if self.state.version else None
        return next(iter(self.state.key.values()), digest_of(copy))
