"""What an outside monitor asks, since a dead scheduler cannot report itself."""

from datetime import datetime, timedelta

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from apps.scans.models import Scan, ScanStatus
from apps.scans.schedule import scannable
from apps.tenants.models import Tenant

OVERDUE_AFTER = timedelta(minutes=2)


@login_not_required
@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Open to all, so it names no tenant. Late scans leave it at 200: restarting the web process would not help."""
    now = timezone.now()
    try:
        tenants = list(scannable(Tenant.objects.all()))
        is_overdue = overdue(Tenant.objects.all(), now).exists()
    except Error:
        return JsonResponse({"status": "database_unreachable"}, status=503)
    ages = [age_in_seconds(tenant.last_good_scan_at, now) for tenant in tenants if tenant.last_good_scan_at]
    return JsonResponse(
        {
            "status": "ok",
            "last_good_scan_age_seconds": min(ages, default=None),
            "schedule_overdue": is_overdue,
            "all_tenants_fresh": all(tenant.is_fresh for tenant in tenants),
        }
    )


def overdue(tenants: QuerySet[Tenant], now: datetime) -> QuerySet[Tenant]:
    """Those with a scan that nothing has queued, or that no worker has taken. A slow scan is not a late one."""
    scans, long_ago = Scan.objects.filter(tenant=OuterRef("pk")), now - OVERDUE_AFTER
    waiting = Exists(scans.filter(status=ScanStatus.QUEUED, created_at__lt=long_ago))
    abandoned = Exists(scans.filter(status=ScanStatus.RUNNING, expires_at__lt=long_ago))
    under_way = Exists(scans.filter(status=ScanStatus.RUNNING, expires_at__gte=long_ago))
    return scannable(tenants).filter(~under_way, Q(next_scan_at__lt=long_ago) | waiting | abandoned)


def age_in_seconds(moment: datetime, now: datetime) -> int:
    return max(0, int((now - moment).total_seconds()))
