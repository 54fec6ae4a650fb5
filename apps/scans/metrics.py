"""Gauges of each tenant, for Prometheus."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.drifts.models import Drift, Severity
from apps.scans.health import age_in_seconds, overdue
from apps.scans.models import Outage
from apps.tenants import tokens
from apps.tenants.models import Tenant

REAL_SEVERITIES = (Severity.HIGH, Severity.MEDIUM, Severity.LOW)


@login_not_required
@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    bearer = bearer.strip() if scheme.lower() == "bearer" else ""
    if bearer and constant_time_compare(bearer, settings.METRICS_TOKEN.strip()):
        tenants = Tenant.objects.all()
    elif token := tokens.find(bearer):
        tenants = Tenant.objects.filter(pk=token.tenant_id)
    else:
        refusal = "Send `Authorization: Bearer` with DRIFTBOARD_METRICS_TOKEN, or with a tenant's API token.\n"
        return HttpResponse(refusal, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(TenantGauges(tenants)), CONTENT_TYPE_LATEST)


class TenantGauges(Collector):
    def __init__(self, tenants: QuerySet[Tenant]) -> None:
        self.tenants = tenants

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        overdue_tenants = set(overdue(self.tenants, now).values_list("pk", flat=True))
        outages = Outage.objects.filter(tenant__in=self.tenants, ended_at=None)
        unread = dict(outages.values_list("tenant").annotate(Count("pk")))
        drifts = Drift.objects.filter(tenant__in=self.tenants).real().open()
        counted = drifts.values_list("tenant", "severity").annotate(Count("pk"))
        open_drifts = {(tenant, severity): number for tenant, severity, number in counted}

        age = _gauge("last_good_scan_age_seconds", "Since a scan last read every source; +Inf if none has.")
        interval = _gauge("scan_interval_seconds", "How often the tenant is to be scanned.")
        late = _gauge("schedule_overdue", "1 if a scan should have started, and nothing has started it.")
        sources = _gauge("unread_sources", "Sources, or parts of one, that the last scan could not read.")
        found = _gauge("open_drifts", "Open real drifts, accepted ones included.", "severity")
        for tenant in self.tenants:
            good = tenant.last_good_scan_at
            age.add_metric([tenant.slug], age_in_seconds(good, now) if good else float("inf"))
            interval.add_metric([tenant.slug], tenant.scan_every.total_seconds())
            late.add_metric([tenant.slug], tenant.pk in overdue_tenants)
            sources.add_metric([tenant.slug], unread.get(tenant.pk, 0))
            for severity in REAL_SEVERITIES:
                found.add_metric([tenant.slug, severity.label], open_drifts.get((tenant.pk, severity), 0))
        yield from (age, interval, late, sources, found)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"driftboard_{name}", meaning, labels=["tenant", *labels])
