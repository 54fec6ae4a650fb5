"""Everything that a scan reads: the states, then the clouds, then the states again."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from apps.connections.models import Connection, Side
from apps.connections.secrets import SettingsError
from apps.scans.lease import Lease
from apps.scans.models import source_name
from apps.scans.states import StateRead, StatesRead
from apps.tenants.models import Tenant
from driftboard.collectors.base import ReadError
from driftboard.collectors.clouds.base import CloudReading, Gap, Replies
from driftboard.collectors.clouds.registry import CLOUDS
from driftboard.core.coverage import Area, Coverage
from driftboard.core.wording import count

PARALLEL_CLOUDS = 8


class Fault(NamedTuple):
    connection: Connection | None
    part: str  # a state's name or a scope; "" for the whole
    reason: str

    @property
    def source(self) -> str:
        return source_name(self.connection, self.part)


@dataclass
class CloudRead:
    connection: Connection
    replies: Replies = field(default_factory=Replies)
    fault: str = ""

    @property
    def reading(self) -> CloudReading:
        """Whole only after `translate`."""
        return self.replies.reading

    def fetch(self, lease: Lease) -> None:
        try:
            self.replies = self.connection.open(lease.checkpoint).fetch()
        except (ReadError, SettingsError) as error:
            self._fail(str(error))

    def translate(self) -> None:
        if not self.fault:
            try:
                self.replies.translate()
            except ReadError as error:
                self._fail(str(error))

    def _fail(self, reason: str) -> None:
        kind = CLOUDS[self.connection.kind]
        self.replies, self.fault = Replies(CloudReading(gaps=[Gap(Area(kind.system, kind.whole), reason)])), reason

    def add_to(self, coverage: Coverage) -> Coverage:
        for area in self.reading.read:
            coverage.add_read(area)
        for area, reason in self.reading.gaps:
            coverage.add_gap(area, f"Could not read {self.connection.label}: {reason}")
        return coverage


@dataclass
class Survey:
    clouds: list[CloudRead]
    backends: list[StatesRead]

    @property
    def connections(self) -> list[Connection]:
        return [cloud.connection for cloud in self.clouds] + [backend.connection for backend in self.backends]

    @property
    def states(self) -> list[tuple[StatesRead, StateRead]]:
        return [(backend, read) for backend in self.backends for read in backend.states]

    def translated(self) -> Self:
        """It may have more faults than before."""
        for cloud in self.clouds:
            cloud.translate()
        return self

    def faults(self) -> Iterator[Fault]:
        for cloud in self.clouds:
            if cloud.fault:
                yield Fault(cloud.connection, "", cloud.fault)
            else:
                yield from _gaps(cloud)
        for backend in self.backends:
            if backend.fault:
                yield Fault(backend.connection, "", backend.fault)
            else:
                yield from (
                    Fault(backend.connection, read.row.name, read.fault) for read in backend.states if read.fault
                )


def survey(tenant: Tenant, lease: Lease, now: datetime) -> Survey:
    connections = list(tenant.connections.filter(enabled=True))
    backends = [StatesRead(connection, lease) for connection in connections if connection.side == Side.STATE]
    clouds = [CloudRead(connection) for connection in connections if connection.side == Side.CLOUD]
    for backend in backends:
        lease.progress(f"Reading the states of {backend.connection.name}")
        backend.read()
    lease.progress(f"Reading {count(len(clouds), 'cloud connection')}")
    with ThreadPoolExecutor(PARALLEL_CLOUDS) as pool:
        try:
            list(pool.map(lambda cloud: cloud.fetch(lease), clouds))
        except BaseException:
            lease.stop()  # or Ctrl-C would wait for the other clouds
            raise
    lease.progress("Looking for applies under way")
    for backend in backends:
        backend.look_again(now)
    _retire_moved([read for backend in backends for read in backend.states])
    return Survey(clouds, backends)


def _gaps(cloud: CloudRead) -> Iterator[Fault]:
    """One fault for each scope, however many of its lists failed."""
    reasons: dict[str, dict[str, None]] = {}
    for area, reason in cloud.reading.gaps:
        reasons.setdefault(area.scope or "some scopes", {})[reason] = None
    return (Fault(cloud.connection, scope, "; ".join(list(found)[:4])) for scope, found in sorted(reasons.items()))


def _retire_moved(states: list[StateRead]) -> None:
    """A state that vanished is no loss if others now hold all that it did."""
    if vanished := [read for read in states if read.vanished]:
        held = {claim.policy.id.lower() for read in states if not read.fault for claim in read.side.objects}
        for read in vanished:
            if held.issuperset(claim.policy.id.lower() for claim in read.side.objects):
                read.row.retired = read.dirty = True
