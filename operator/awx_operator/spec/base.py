"""What all models share: the base class, and the marks that a field can carry."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, GetJsonSchemaHandler, model_validator
from pydantic_core import CoreSchema, core_schema

from awx_operator.core.objects import Object

T = TypeVar("T")


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    # Elsewhere an empty string means "not set", as Helm charts and console forms write it.
    meaningful_when_empty: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {
            key: value
            for key, value in values.items()
            if value is not None and (value != "" or key in cls.meaningful_when_empty)
        }


class StoredDefault:
    """The CRD carries this default, so the API server writes it into the resource."""


@dataclass(frozen=True)
class Inert:
    """The field is accepted and does nothing."""

    why: str
    warn: bool = True


@dataclass(frozen=True)
class AnyCase:
    """A choice that the CRD also accepts in lower case."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        choices = handler(source)
        spelling = {choice.lower(): choice for choice in choices["expected"]}
        return core_schema.no_info_before_validator_function(
            lambda value: spelling.get(str(value).lower(), value), choices
        )

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Object:
        described = handler(schema)
        spellings = (form for choice in described["enum"] for form in (choice, choice.lower()))
        return described | {"enum": list(dict.fromkeys(spellings))}


Stored = Annotated[T, StoredDefault]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Positive = Annotated[int, Field(ge=1, lt=2**31)]
Port = Annotated[int, Field(ge=0, le=65535)]
