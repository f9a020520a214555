"""Fields of whatever is reached through Gateway API."""

from typing import Annotated

from pydantic import ConfigDict, Field

from awx_operator.spec.base import Model
from awx_operator.spec.embedded_yaml import YamlMap
from awx_operator.spec.values import ObjectName


class ParentRef(Model):
    model_config = ConfigDict(extra="forbid")

    name: ObjectName
    """The Gateway's name."""
    namespace: ObjectName = ""
    """Its namespace. Default: this resource's."""
    sectionName: ObjectName = ""
    """The one listener to attach to."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """The port of the listeners to attach to."""
    group: str = ""
    """The API group of a parent that is no Gateway."""
    kind: str = ""
    """The kind of such a parent."""


class Gateway(Model):
    gateway_parent_refs: list[ParentRef] = []
    """The Gateways to which the HTTPRoute or TLSRoute attaches."""
    gateway_annotations: YamlMap = {}
    """Annotations of that route."""
