from collections.abc import Callable
from typing import NamedTuple

from driftboard.core.documents import Document


class Twin(NamedTuple):
    """One policy object on both sides, in sync."""

    type: str
    attributes: Document
    live: Document
    # Each alters the live object in place.
    loosen: Callable[[], None]
    resave: Callable[[], None]  # with the same meaning

    @property
    def id(self) -> str:
        return str(self.attributes["id"])

    @property
    def live_id(self) -> str:
        return str(self.live.get("id") or self.live["name"])
