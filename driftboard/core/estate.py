from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from driftboard.core.documents import Json, Place
from driftboard.core.objects import Declared, PolicyObject

T = TypeVar("T")


@dataclass(slots=True)
class Estate:
    """Everything at hand in one comparison, for verdicts that depend on other objects. Keyed by `System.key`."""

    live: dict[str, PolicyObject] = field(default_factory=dict)
    declared: dict[str, list[Declared]] = field(default_factory=dict)
    facts: dict[str, Json] = field(default_factory=dict)
    # Places to mask besides those that a state marks now.
    sensitive: dict[str, tuple[Place, ...]] = field(default_factory=dict)
    _indexes: dict[Callable[["Estate"], Any], Any] = field(default_factory=dict)

    def find(self, key: str) -> PolicyObject | None:
        """The live object, which is the one in force, or else the declared one."""
        if key in self.live:
            return self.live[key]
        return self.declared[key][0].policy if key in self.declared else None

    def places_to_mask(self, key: str) -> list[Place]:
        marked = (place for claim in self.declared.get(key, ()) for place in claim.sensitive)
        return [*self.sensitive.get(key, ()), *marked]

    def index(self, build: Callable[["Estate"], T]) -> T:
        """What `build` makes of the estate, worked out once."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        index: T = self._indexes[build]
        return index
