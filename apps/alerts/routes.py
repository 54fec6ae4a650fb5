"""The settings that channels share: which drifts they are told of, and when."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from apps.drifts.models import Severity
from driftboard.collectors.settings import ONE_OR_MORE, Settings

Level = Literal["high", "medium", "low"]
Cloud = Literal["azure", "gcp", "power-platform", "aws"]


class Routes(Settings):
    min_severity: Level = Field("low", title="Least severity", description="Drift that is less severe is left out.")
    clouds: Annotated[list[Cloud], ONE_OR_MORE] = Field([], title="Clouds", description="With none, all of them.")
    scopes: Annotated[list[Annotated[str, Field(min_length=1, max_length=500)]], ONE_OR_MORE] = Field(
        [],
        max_length=200,
        title="Scopes",
        description="Such as /subscriptions/ID or projects/NUMBER, where * stands for anything. With none, all.",
    )

    def takes_severity(self, severity: int) -> bool:
        return severity <= Severity[self.min_severity.upper()]

    def takes_cloud(self, cloud: str) -> bool:
        return not self.clouds or cloud in self.clouds

    def takes_any_of(self, places: Iterable[str]) -> bool:
        """A scope takes whatever has a path under it, too."""
        patterns = [f"{scope.lower().strip('/')}/*" for scope in self.scopes]
        paths = (f"{place.lower().strip('/')}/" for place in places)
        return not patterns or any(fnmatchcase(path, pattern) for path in paths for pattern in patterns)


class MessageSettings(Routes):
    digest: Literal["daily", "weekly"] | None = Field(
        None, title="Digest", description="One message at 08:00 UTC, each day or each Monday, instead of one a scan."
    )


class TicketSettings(Routes):
    min_severity: Level = Field("high", title="Least severity", description="Drift that is less severe gets no ticket.")
