"""One scan, from its claim to its commit. Nothing is written until the end, and then all in one transaction."""

import logging
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from apps.connections.models import Connection, Side
from apps.drifts import timeline
from apps.drifts.documents import Shelf
from apps.drifts.models import Event
from apps.drifts.recording import record
from apps.scans import coverage
from apps.scans.assessing import Assessment
from apps.scans.days import count_scan
from apps.scans.lease import Lease, claim
from apps.scans.models import Scan, ScanStatus
from apps.scans.outages import record_outages
from apps.scans.survey import Fault, survey
from apps.tenants.models import Tenant
from driftboard import logs
from driftboard.collectors.base import Stopped
from driftboard.core.verdicts import Report
from driftboard.core.wording import one_line

RETRY_HELD_AFTER = timedelta(minutes=2)

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    report: Report
    faults: list[Fault]


def run_scan(
    scan: Scan, on_progress: Callable[[str], None] = lambda _: None, clock: Callable[[], datetime] = timezone.now
) -> Outcome | None:
    """None if the scan was not this caller's to run."""
    if not claim(scan, clock()):
        return None
    lease = Lease(scan, on_progress)
    with logs.about(tenant=scan.tenant.slug, scan=scan.pk):
        try:
            return _run(lease, clock)
        except Stopped as stop:
            return _fail(lease, str(stop), clock())
        except (InterfaceError, OperationalError):
            raise  # The database is away. The lease will run out, and that brings the next try.
        except Exception as error:
            log.exception("The scan met an error in Driftboard")
            return _fail(lease, f"Driftboard met an error of its own ({type(error).__name__}): see its log", clock())


def _run(lease: Lease, clock: Callable[[], datetime]) -> Outcome:
    tenant = Tenant.objects.get(pk=lease.scan.tenant_id)
    for side in Side:
        if not tenant.connections.filter(side=side, enabled=True).exists():
            raise Stopped(f"The tenant has no {side} connection")
    recorded = tenant.scans.filter(status__in=[ScanStatus.COMPLETE, ScanStatus.PARTIAL]).order_by("-pk")
    holding_since = recorded.values_list("holding_since", flat=True).first()
    with lease.renewed():
        read = survey(tenant, lease, clock())
        lease.progress("Comparing")
        assessment = Assessment(tenant, read, clock(), holding_since)
        lease.progress("Recording")
    outcome = Outcome(assessment.findings.report, list(read.faults()))
    _commit(lease, assessment, outcome, clock())
    return outcome


@transaction.atomic
def _commit(lease: Lease, assessment: Assessment, outcome: Outcome, now: datetime) -> None:
    tenant, read, (report, faults) = assessment.tenant, assessment.survey, outcome
    tenant.lock()
    used = [cloud.connection for cloud in read.clouds] + [backend.connection for backend in read.backends]
    if Connection.objects.filter(pk__in=[connection.pk for connection in used], enabled=False).exists():
        lease.update(status=ScanStatus.CANCELLED, finished_at=now, message="A source was retired meanwhile")
        return
    shelf = Shelf(tenant)
    counts = Counter(str(result.status) for result in report.results) + Counter(skipped=len(report.skipped))
    if not lease.update(
        status=ScanStatus.PARTIAL if faults else ScanStatus.COMPLETE,
        finished_at=now,
        message=one_line(f"{faults[0].source}: {faults[0].reason}", 1000) if faults else "",
        counts=counts,
        coverage=shelf.keep(coverage.describe(read, report)),
        holding_since=assessment.holding_since,
    ):
        raise Stopped("It was cancelled, or its lease ran out")
    shelf.save()
    events = record(tenant, assessment.findings, now)
    for backend in read.backends:
        backend.save()
    unread = {fault.connection for fault in faults if not fault.part}
    if new := [connection.pk for connection in used if not connection.first_read_at and connection not in unread]:
        Connection.objects.filter(pk__in=new).update(first_read_at=now)
    if assessment.is_waiting:
        soon = now + RETRY_HELD_AFTER
        Tenant.objects.filter(pk=tenant.pk, next_scan_at__gt=soon).update(next_scan_at=soon)
    _close_books(lease.scan, events, faults, now)
    log.info("Scanned: %s", dict(counts))


def _fail(lease: Lease, reason: str, now: datetime) -> Outcome:
    faults = [Fault(None, "", reason)]
    with transaction.atomic():
        lease.scan.tenant.lock()
        if lease.update(status=ScanStatus.FAILED, finished_at=now, message=reason):
            _close_books(lease.scan, [], faults, now)
    return Outcome(Report(), faults)


def _close_books(scan: Scan, events: list[Event], faults: list[Fault], now: datetime) -> None:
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
