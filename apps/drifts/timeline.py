from collections.abc import Sequence
from datetime import datetime

from django.db.models import F
from django.dispatch import Signal

from apps.drifts.models import Drift, Event, EventKind
from apps.tenants.models import Tenant

# Sent with `tenant` and `events` inside their transaction, so that an outbox row commits with its event or not at all.
events_appended = Signal()


def event_of(drift: Drift, kind: EventKind, at: datetime, actor: str = "", text: str = "") -> Event:
    return Event(
        kind=kind,
        at=at,
        drift=drift,
        policy=drift.policy,
        headline=drift.headline,
        text=text,
        actor=actor,
        cloud=drift.cloud,
        status=drift.status,
        impact=drift.impact,
        severity=drift.severity,
        detail_id=drift.detail_id,
        while_accepted=drift.is_accepted(at),
    )


def append(tenant: Tenant, events: Sequence[Event]) -> None:
    """Call it in a transaction that holds `tenant.lock()`."""
    if not events:
        return
    row = Tenant.objects.filter(pk=tenant.pk)
    row.update(last_event_number=F("last_event_number") + len(events))
    last = row.values_list("last_event_number", flat=True).get()
    for number, event in enumerate(events, last - len(events) + 1):
        event.tenant, event.number = tenant, number
    Event.objects.bulk_create(events, batch_size=1000)
    events_appended.send(Event, tenant=tenant, events=events)
