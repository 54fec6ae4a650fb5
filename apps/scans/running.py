"""One scan, from its claim to its commit. Nothing is written until the end, and then all in one transaction."""

import logging
import traceback
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from apps.connections.models import Connection, Side
from apps.drifts.documents import Shelf
from apps.drifts.findings import Findings
from apps.drifts.recording import record
from apps.scans import coverage
from apps.scans.assessing import Assessment
from apps.scans.ending import close_books
from apps.scans.lease import LOST, Lease, claim, reconnect_if_lost
from apps.scans.models import Precedent, Scan, ScanStatus
from apps.scans.precedents import Basis
from apps.scans.survey import Fault, Survey, survey
from apps.tenants.models import Tenant
from driftboard import logs
from driftboard.collectors.base import Stopped
from driftboard.core.verdicts import Report
from driftboard.core.wording import one_line

RETRY_HELD_AFTER = timedelta(minutes=2)

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    report: Report | None  # None if the scan followed a precedent
    faults: list[Fault]
    precedent: Precedent | None = None


def run_scan(
    scan: Scan,
    on_progress: Callable[[str], None] = lambda _: None,
    clock: Callable[[], datetime] = timezone.now,
    printed_as: str = "",
) -> Outcome | None:
    """None if the scan was not this caller's to run, or if a source was retired meanwhile.

    A caller that prints the report names the form, and gets either the report or a precedent that holds its printout.
    """
    if not claim(scan, clock()):
        return None
    lease = Lease(scan, on_progress)
    with logs.about(tenant=scan.tenant.slug, scan=scan.pk):
        try:
            return _run(lease, clock, printed_as)
        except Stopped as stop:
            return _fail(lease, str(stop), clock())
        except (InterfaceError, OperationalError):
            raise  # The database is away. The lease will run out, and that brings the next try.
        except Exception as error:
            # Without its message, which may quote a state or a credential.
            name, place = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            log.error("The scan met an error in Driftboard: %s at\n%s", name, place)
            return _fail(lease, f"Driftboard met an error of its own ({name}): see its log", clock())


def _run(lease: Lease, clock: Callable[[], datetime], printed_as: str) -> Outcome | None:
    tenant = Tenant.objects.get(pk=lease.scan.tenant_id)
    for side in Side:
        if not tenant.connections.filter(side=side, enabled=True).exists():
            raise Stopped(f"The tenant has no {side} connection")
    recorded = tenant.scans.filter(status__in=[ScanStatus.COMPLETE, ScanStatus.PARTIAL]).order_by("-pk")
    holding_since = recorded.values_list("holding_since", flat=True).first()
    with lease.renewed():
        read = survey(tenant, lease, clock())
        lease.progress("Comparing")
        reconnect_if_lost()
        basis = Basis(tenant, read)
        precedent = basis.precedent(clock(), printed_as)
        judgement = precedent or Assessment(tenant, read.translated(), clock(), holding_since).findings()
        lease.progress("Recording")
    with lease.writing():
        if _lost_a_source(read):
            lease.update(status=ScanStatus.CANCELLED, finished_at=clock(), message="A source was retired meanwhile")
            return None
        for backend in read.backends:
            backend.save()
        if isinstance(judgement, Precedent):
            return _follow(lease, judgement, clock())
        return _commit(lease, read, judgement, basis, clock())


def _lost_a_source(read: Survey) -> bool:
    retired = Connection.objects.filter(pk__in=[connection.pk for connection in read.connections], enabled=False)
    return retired.exists() or any(backend.lost_a_state() for backend in read.backends)


def _follow(lease: Lease, precedent: Precedent, now: datetime) -> Outcome:
    counts, coverage_id = precedent.scan.counts, precedent.scan.coverage_id
    if not lease.update(status=ScanStatus.COMPLETE, finished_at=now, message="", counts=counts, coverage=coverage_id):
        raise Stopped(LOST)
    close_books(lease.scan, [], now)
    log.info("Scanned, and nothing has changed since %s: %s", precedent.scan, counts)
    return Outcome(None, [], precedent)


def _commit(lease: Lease, read: Survey, findings: Findings, basis: Basis, now: datetime) -> Outcome:
    tenant = lease.scan.tenant
    report, faults, shelf = findings.report, list(read.faults()), Shelf(tenant)
    counts = Counter(str(result.status) for result in report.results) + Counter(skipped=len(report.skipped))
    if not lease.update(
        status=ScanStatus.PARTIAL if faults else ScanStatus.COMPLETE,
        finished_at=now,
        message=one_line(f"{faults[0].source}: {faults[0].reason}", 1000) if faults else "",
        counts=counts,
        coverage=shelf.keep(coverage.describe(read, report)),
        holding_since=findings.holding_since,
    ):
        raise Stopped(LOST)
    shelf.save()
    basis.drop_precedent()
    events, revised = record(tenant, findings, now)
    unread = {fault.connection for fault in faults if not fault.part}
    if new := [one.pk for one in read.connections if not one.first_read_at and one not in unread]:
        Connection.objects.filter(pk__in=new).update(first_read_at=now)
    if findings.held:
        soon = now + RETRY_HELD_AFTER
        Tenant.objects.filter(pk=tenant.pk, next_scan_at__gt=soon).update(next_scan_at=soon)
    close_books(lease.scan, faults, now, events)
    # Recording starts from what was recorded before, so after a revision the same replies could give something else.
    if not (faults or revised):
        basis.set_precedent(lease.scan)
    log.info("Scanned: %s", dict(counts))
    return Outcome(report, faults)


def _fail(lease: Lease, reason: str, now: datetime) -> Outcome:
    faults = [Fault(None, "", reason)]
    with lease.writing():
        if lease.update(status=ScanStatus.FAILED, finished_at=now, message=reason):
            close_books(lease.scan, faults, now)
    return Outcome(Report(), faults)
