"""What every scan leaves behind, however it ended: outages, events, the day's count and the tenant's times."""

import logging
from collections.abc import Sequence
from datetime import datetime

from apps.drifts import timeline
from apps.drifts.models import Event
from apps.scans.days import count_scan
from apps.scans.models import Scan
from apps.scans.outages import record_outages
from apps.scans.survey import Fault
from apps.tenants.models import Tenant

log = logging.getLogger(__name__)


def close_books(scan: Scan, faults: Sequence[Fault], now: datetime, events: Sequence[Event] = ()) -> None:
    """Call it in a transaction that holds `tenant.lock()`."""
    tenant = scan.tenant
    for fault in faults:
        log.warning("Could not read %s: %s", fault.source, fault.reason)
    events = [*record_outages(tenant, faults, now), *events]
    for event in events:
        event.scan_number = scan.pk
    timeline.append(tenant, events)
    count_scan(tenant, now, complete=not faults)
    good = {} if faults else {"last_good_scan_at": now}
    Tenant.objects.filter(pk=tenant.pk).update(last_scan_at=now, **good)
