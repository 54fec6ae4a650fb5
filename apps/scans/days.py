from datetime import datetime

from django.db.models import Count

from apps.drifts.models import Drift, Severity
from apps.scans.models import Day
from apps.tenants.models import Tenant


def count_scan(tenant: Tenant, now: datetime, *, complete: bool) -> None:
    """Call it in a transaction that holds `tenant.lock()`."""
    day = Day.objects.filter(tenant=tenant, date=now.date()).first() or Day(tenant=tenant, date=now.date())
    day.scans += 1
    day.complete_scans += complete
    for row in Drift.objects.filter(tenant=tenant).real().open().values("cloud", "severity").annotate(open=Count("pk")):
        peaks, severity = day.open_drifts.setdefault(row["cloud"], {}), Severity(row["severity"]).label
        peaks[severity] = max(peaks.get(severity, 0), row["open"])
    day.save()
