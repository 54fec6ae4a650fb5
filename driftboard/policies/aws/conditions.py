"""A statement's condition as clauses, all of which must hold for the statement to match."""

import ipaddress
import re
from contextlib import suppress
from functools import cached_property

from driftboard.core.documents import Document, Json, canonical
from driftboard.policies.aws.wildcards import Patterns

OPERATOR = (
    r"(?i)(ForAnyValue:|ForAllValues:)?"
    r"(String(Not)?(Equals|EqualsIgnoreCase|Like)|Arn(Not)?(Equals|Like)|(Not)?IpAddress|Bool|BinaryEquals|Null"
    r"|(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?))(IfExists)?"
)


class Clause:
    def __init__(self, operator: str, key: str, values: list[Json]) -> None:
        self.operator, self.key = operator, key
        self.values = [value if isinstance(value, str) else canonical(value) for value in values]
        # AWS's own samples hold operators such as `Stringlike`.
        self._folded = operator.lower()
        self.negated = "not" in self._folded
        # Whether each value adds to what a positive operator matches, and takes from what a negated one does.
        self.understood = bool(values and re.fullmatch(OPERATOR, operator))

    def lists(self, value: str) -> bool:
        """Whether the value, or one that takes it in, is among the clause's."""
        if "ignorecase" in self._folded:
            value = value.lower()
        return value in self._listed or ("ipaddress" in self._folded and self._holds_network(value))

    def holds_whenever(self, other: "Clause") -> bool:
        if not (self.understood and other.understood):
            return (self.operator, self.values) == (other.operator, other.values)
        if self.operator != other.operator and not self.adds_if_exists_to(other):
            return False
        return all(map(other.lists, self.values)) if self.negated else all(map(self.lists, other.values))

    def adds_if_exists_to(self, other: "Clause") -> bool:
        """Negated and ForAllValues operators hold for an absent key as it is."""
        plain = other.understood and not other.negated and not other._folded.startswith("forallvalues:")
        return plain and self.operator == f"{other.operator}IfExists"

    @cached_property
    def _listed(self) -> Patterns | set[str]:
        if "like" in self._folded or "arn" in self._folded:
            return Patterns(self.values)
        return {value.lower() if "ignorecase" in self._folded else value for value in self.values}

    def _holds_network(self, value: str) -> bool:
        with suppress(ValueError):
            inner = ipaddress.ip_network(value, strict=False)
            networks = [ipaddress.ip_network(one, strict=False) for one in self.values]
            return any(inner[0] in network and inner[-1] in network for network in networks)
        return False


def clauses_of(statement: Document) -> dict[tuple[str, str], Clause]:
    """By operator and key."""
    return {
        (operator, key): Clause(operator, key, values)
        for operator, block in statement.get("Condition", {}).items()
        for key, values in block.items()
    }
