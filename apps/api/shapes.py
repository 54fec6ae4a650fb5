"""What the shapes of requests and replies have in common. Their fields are public: add, never rename."""

from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StringConstraints

from apps.drifts import models
from driftboard.core.verdicts import Severity

Address = Annotated[str, Field(json_schema_extra={"format": "uri"})]


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class Body(Shape):
    model_config = ConfigDict(extra="forbid")


def named(*names: str) -> Any:
    """A field goes by its first name, and answers to the others, which scripts guess."""
    return Field(validation_alias=AliasChoices(*names))


def storable(most: int) -> StringConstraints:
    """Text that a database takes. With any constraint, pydantic refuses lone surrogates too."""
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most, pattern=r"^[^\x00]*$")


def severity_of(row: models.Drift | models.Event) -> Severity | None:
    return None if row.severity == models.Severity.NONE else Severity(models.Severity(row.severity).label)
