from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from apps.api.coverage_shapes import Coverage
from apps.api.paging import Page, Paging, page
from apps.api.problems import ProblemError
from apps.api.routes import Call, Routes
from apps.api.shapes import Shape
from apps.scans import models, schedule
from driftboard.core.verdicts import Status

routes = Routes(tags=["Scans"])


class Scan(Shape):
    id: int
    """Driftboard's own number for the scan."""
    status: models.ScanStatus
    """Only `complete` says that every source was read. `partial` has results for those that were."""
    progress: str | None
    """What a running scan is doing."""
    message: str | None
    """Why it ended other than complete."""
    asked_by: str | None
    """Null for the schedule."""
    created_at: datetime
    """When it was queued."""
    started_at: datetime | None
    """When a worker took it."""
    finished_at: datetime | None
    """Null until it has ended, in whatever way."""
    counts: dict[str, int] | None
    """How many policy objects got each verdict, and how many were `skipped`. Null if it has no results."""


class ScanDetail(Scan):
    coverage: Coverage | None
    """Null if it has no results."""


class ScanPage(Page):
    results: list[Scan]
    """Newest first."""


@routes.route("GET", "tenants/{slug}/scans", ScanPage, query=Paging)
def list_scans(request: Call, slug: str) -> ScanPage:
    """Newest first."""
    scans, next_page = page(request, request.auth.tenant.scans.all(), "-pk")
    return ScanPage(results=[Scan(**_fields(scan)) for scan in scans], next=next_page)


@routes.route("POST", "tenants/{slug}/scans", Scan, status=202)
def start_scan(request: Call, slug: str, response: HttpResponse) -> Scan:
    """Queue a scan, or join the one that is queued already. Poll the `Location` header until `finished_at` is set."""
    scan = schedule.request_scan(request.auth.tenant, str(request.auth))
    response["Location"] = request.build_absolute_uri(f"{request.path.rstrip('/')}/{scan.pk}")
    return Scan(**_fields(scan))


@routes.route("GET", "tenants/{slug}/scans/{int:id}", ScanDetail)
def get_scan(request: Call, slug: str, id: int) -> ScanDetail:
    """With its progress while it runs, and its coverage once it has ended."""
    scan = get_object_or_404(request.auth.tenant.scans, pk=id)
    return ScanDetail(**_fields(scan), coverage=scan.coverage.content if scan.coverage else None)


@routes.route("POST", "tenants/{slug}/scans/{int:id}/cancel", Scan)
def cancel_scan(request: Call, slug: str, id: int) -> Scan:
    """A cancelled scan records nothing. One that ended in another way gives 409."""
    scan = get_object_or_404(request.auth.tenant.scans, pk=id)
    schedule.cancel(scan, str(request.auth))
    scan.refresh_from_db()
    if scan.status != models.ScanStatus.CANCELLED:
        raise ProblemError(409, f"This scan has ended already, as {scan.status}.")
    return Scan(**_fields(scan))


def _fields(scan: models.Scan) -> dict[str, Any]:
    return {
        "id": scan.pk,
        "status": scan.status,
        "progress": (scan.is_active and scan.message) or None,
        "message": (not scan.is_active and scan.message) or None,
        "asked_by": scan.asked_by or None,
        "created_at": scan.created_at,
        "started_at": scan.started_at,
        "finished_at": scan.finished_at,
        "counts": dict.fromkeys([*map(str, Status), "skipped"], 0) | scan.counts if scan.coverage_id else None,
    }
