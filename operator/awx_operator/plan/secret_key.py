"""Whether the secret key is known to be the one that encrypted the database."""

from dataclasses import dataclass
from functools import cached_property

from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.parts import checksum, secret
from awx_operator.plan.cluster import annotation, apply
from awx_operator.plan.ownership import disowning
from awx_operator.plan.secrets import Secrets
from awx_operator.plan.state import State
from awx_operator.plan.survey import Survey
from awx_operator.spec.base import Object

_ACCEPT_ANNOTATION = "awx.ansible.com/accept-key"


def _digest(key: Secret | None) -> str:
    return checksum(key.data["secret_key"].strip()) if key and "secret_key" in key.data else ""


@dataclass(frozen=True)
class SecretKey:
    survey: Survey
    secrets: Secrets
    state: State

    @property
    def digest(self) -> str:
        return _digest(self.secrets.inputs.secret_key)

    @property
    def record(self) -> str:
        """For State.key, once it is proven."""
        return f"{self.secrets.inputs.secret_key.name}={self.digest}" if self.digest else ""

    @cached_property
    def is_proven(self) -> bool:
        accepted = annotation(self.survey.resource, _ACCEPT_ANNOTATION).strip()
        if not self.digest or accepted == self.digest[:8]:
            return True
        if self._last_digest:
            return self._last_digest == self.digest
        # A restore has tried the key itself, and an instance that is taken over runs on it.
        return bool(self.state.restored or self.state.version or self.secrets.database_is_unused)

    @property
    def has_changed(self) -> bool:
        return bool(self._last_digest) and not self.is_proven

    @property
    def advice(self) -> str:
        copy = self.survey.instance.names.key_in_use
        is_kept = self._last_digest and self._last_digest == _digest(self.survey.secret(copy))
        cure = f"Put back the key from Secret {copy}" if is_kept else "Put the database's own key in it"
        acceptance = f"{_ACCEPT_ANNOTATION}={self.digest[:8]}"
        return f"{cure}; or, to give up what that encrypted, annotate the AWX with {acceptance}"

    def copy(self) -> Object:
        """An edit in place would otherwise leave the only key to the data in the running pods."""
        instance, key = self.survey.instance, self.secrets.inputs.secret_key
        return apply(
            secret(
                instance.names.key_in_use, instance.labels, {"secret_key": key.data.get("secret_key", b"")}
            )
        )

    def keeping(self) -> list[Object]:
        """While it may be the only one, the copy must not go with the AWX."""
        copy = self.survey.live("Secret", self.survey.instance.names.key_in_use)
        return disowning(copy, self.survey.resource) if self.has_changed else []

    @cached_property
    def _last_digest(self) -> str:
        copy = self.survey.secret(self.survey.instance.names.key_in_use) if self.state.version else None
        return self.state.key.partition("=")[2] or _digest(copy)
