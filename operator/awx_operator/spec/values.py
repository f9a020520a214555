"""Small value types. Their checks run in the operator, so the CRDs stay as lenient as upstream's."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from awx_operator.core.objects import Object
from awx_operator.spec.base import AnyCase, Model

_QUANTITY = re.compile(
    r"(\+?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)([KMGTPE]i|[numkMGTPE]|)"
)
_MULTIPLIERS = {
    suffix: Decimal(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)
} | {f"{letter}i": Decimal(1024) ** power for power, letter in enumerate("KMGTPE", 1)}
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
DNS_NAME = rf"(?=.{{1,253}}$){_DNS_LABEL}(\.{_DNS_LABEL})*"


def amount(quantity: str) -> Decimal:
    """The number that a Kubernetes quantity stands for."""
    if not (match := _QUANTITY.fullmatch(quantity)):
        raise ValueError(f"{quantity[:80]!r} is not a quantity such as 500m, 2 or 8Gi")
    return Decimal(match[1]) * _MULTIPLIERS[match[2]]


def matching(pattern: str, accepted: str) -> AfterValidator:
    """The error leaves the text out: a password may have been typed in place of a name, or into a URL."""
    compiled = re.compile(pattern)

    def check(text: str) -> str:
        if not compiled.fullmatch(text):
            raise ValueError(f"must be {accepted}")
        return text

    return AfterValidator(check)


def _quantity(value: Any) -> str:
    text = str(value).strip()
    amount(text)
    return text


Quantity = Annotated[str, BeforeValidator(_quantity), WithJsonSchema({"x-kubernetes-int-or-string": True})]
ObjectName = Annotated[str, matching(DNS_NAME, "an object's name: lower-case letters, digits, `-` and `.`")]
# Where a list's item may be empty, as Helm charts write it.
SecretName = Annotated[
    str, matching(f"|{DNS_NAME}", "a Secret's name: lower-case letters, digits, `-` and `.`")
]
ImagePart = Annotated[str, AfterValidator(str.strip), matching(r"[\w.:@/+\[\]-]+", "part of an image's name")]
PullPolicy = Annotated[Literal["Always", "Never", "IfNotPresent"], AnyCase()]
# A string in the CRD, as upstream has it.
Switch = Annotated[
    bool,
    BeforeValidator(lambda value: str(value).lower() in ("true", "yes", "on", "1")),
    WithJsonSchema({"type": "string"}),
]


class Resources(Model):
    requests: dict[str, Quantity] = {}
    """What the container is sure to get."""
    limits: dict[str, Quantity] = {}
    """The most that it may use."""

    def manifest(self) -> Object:
        return {key: dict(value) for key, value in self if value}


def requests(cpu: str, memory: str) -> Resources:
    return Resources(requests={"cpu": cpu, "memory": memory})
