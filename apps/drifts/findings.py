"""What a scan hands over to be recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from apps.connections.models import Connection
from driftboard.core.estate import Estate
from driftboard.core.objects import PolicyObject
from driftboard.core.secrets import Secrets
from driftboard.core.verdicts import Report, Result

# Starts the `vendor` of an object that a tenant's pattern leaves out.
EXCLUDED = "Excluded by the pattern"


class Origin(NamedTuple):
    connection: Connection | None  # the cloud connection that covers the object
    state_locked: bool


@dataclass(frozen=True)
class Findings:
    report: Report
    estate: Estate
    secrets: Secrets
    # Keys of objects that wait for an apply to end. Nothing is recorded of them.
    held: set[str]
    # By key or lower-case cloud id: why an object could not be judged.
    unknown: dict[str, str]
    # Since when new unmanaged objects have been among those held.
    holding_since: datetime | None
    # Policy systems with a gap in what was read of them.
    partly_read: set[str]
    # Why it would mean nothing that the cloud did not return an object.
    why_unread: Callable[[PolicyObject], str | None]
    origin_of: Callable[[Result], Origin]
    # Whether a source of the object is read for the first time, which makes what it shows old news.
    is_first_read: Callable[[Result], bool]
