"""Keep the spans in which sources could not be read, with one event when trouble starts and one when it ends."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from apps.connections.models import Connection
from apps.drifts.models import Event, EventKind, Severity
from apps.scans.models import Outage
from apps.scans.survey import Fault
from apps.tenants.models import Tenant
from driftboard.core.wording import count, listing, one_line

MAX_CAUSES = 5


def record_outages(tenant: Tenant, faults: Sequence[Fault], now: datetime) -> list[Event]:
    current = {
        (one.connection, one.part): one for one in tenant.outages.filter(ended_at=None).select_related("connection")
    }
    # While a whole cannot be read, nothing is known of its parts.
    dark = {fault.connection for fault in faults if not fault.part}
    started = []
    for fault in faults:
        reason = one_line(fault.reason, 1000)
        outage = current.pop((fault.connection, one_line(fault.part, 1000)), None)
        if not outage:
            part = one_line(fault.part, 1000)
            started.append(Outage(tenant=tenant, connection=fault.connection, part=part, reason=reason, since=now))
        elif outage.reason != reason:
            Outage.objects.filter(pk=outage.pk).update(reason=reason)
    ended = [outage for outage in current.values() if dark.isdisjoint((outage.connection, None))]
    Outage.objects.bulk_create(started)
    Outage.objects.filter(pk__in=[outage.pk for outage in ended]).update(ended_at=now)
    failing_anew = {outage.connection for outage in started}
    return [
        *(_failed(outages, now) for outages in _by_connection(started)),
        *(_recovered(outages, now) for outages in _by_connection(ended) if outages[0].connection not in failing_anew),
    ]


def _by_connection(outages: list[Outage]) -> Iterator[list[Outage]]:
    groups: dict[Connection | None, list[Outage]] = {}
    for outage in outages:
        groups.setdefault(outage.connection, []).append(outage)
    return iter(groups.values())


def _failed(outages: list[Outage], now: datetime) -> Event:
    causes = [f"{outage.part}: {outage.reason}" if len(outages) > 1 else outage.reason for outage in outages]
    if len(causes) > MAX_CAUSES:
        causes[MAX_CAUSES:] = [f"And {count(len(causes) - MAX_CAUSES, 'more part')}"]
    headline = f"Could not read {_subject(outages)}" if outages[0].connection else "The scan failed"
    return Event(
        kind=EventKind.SOURCE_FAILED,
        connection=outages[0].connection,
        at=now,
        headline=headline,
        text="\n".join(causes),
        severity=Severity.HIGH,
    )


def _recovered(outages: list[Outage], now: datetime) -> Event:
    headline = f"Could read {_subject(outages)} again" if outages[0].connection else "Scans work again"
    return Event(
        kind=EventKind.SOURCE_RECOVERED,
        connection=outages[0].connection,
        at=now,
        headline=headline,
        severity=Severity.HIGH,
    )


def _subject(outages: list[Outage]) -> str:
    parts = [outage.part for outage in outages]
    assert outages[0].connection
    return f"{outages[0].connection.label} ({listing(parts, 2)})" if all(parts) else outages[0].connection.label
