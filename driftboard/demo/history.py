"""Plays a sample's history: each day its edits, a real scan with the clock set back, and then its triage."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from zlib import crc32

from django.contrib.auth.models import User
from django.utils import timezone

from apps.drifts import triage
from apps.drifts.models import Drift
from apps.scans.models import Scan
from apps.scans.running import run_scan
from apps.tenants.models import Tenant
from driftboard.demo.samples import Sample

DAYS = 70


def play(sample: Sample, tenant: Tenant, team: Mapping[str, User]) -> None:
    now = timezone.now()
    for days_ago in range(DAYS, 0, -1):
        at = _some_time_on(now - timedelta(days=days_ago), sample.slug)
        steps = [step for step in sample.content["history"] if step["days_ago"] == days_ago]
        for step in steps:
            sample.edit(step, at - timedelta(minutes=9))
        if steps or days_ago == DAYS:
            sample.write()
        _scan(tenant, at)
        decisions = [decision for step in steps for decision in step.get("triage", ())]
        for number, decision in enumerate(decisions, 1):
            _triage(tenant, decision, team, at + number * timedelta(minutes=23))
    run_scan(Scan.objects.create(tenant=tenant))


def _some_time_on(day: datetime, slug: str) -> datetime:
    minutes = crc32(f"{slug} {day:%F}".encode()) % (9 * 60)
    return day.replace(hour=7, minute=0) + timedelta(minutes=minutes)


def _scan(tenant: Tenant, at: datetime) -> None:
    offset = at - timezone.now()
    run_scan(Scan.objects.create(tenant=tenant, created_at=at), clock=lambda: timezone.now() + offset)


def _triage(tenant: Tenant, decision: dict[str, Any], team: Mapping[str, User], at: datetime) -> None:
    started, actor = timezone.now(), team[decision["by"]].get_username()
    drift = Drift.objects.real().get(tenant=tenant, policy__name=decision["of"])
    if decision.get("acknowledge"):
        triage.acknowledge(drift, actor)
    if "assign" in decision:
        triage.assign(drift, actor, team[decision["assign"]])
    if "comment" in decision:
        triage.comment(drift, actor, decision["comment"])
    if "accept" in decision:
        triage.accept(drift, actor, decision["accept"], started + timedelta(days=decision["days_left"]))
    if decision.get("confirm"):
        triage.confirm(drift, actor)
    # Triage knows no clock but the real one.
    tenant.events.filter(at__gte=started).update(at=at)
    tenant.audit_records.filter(at__gte=started).update(at=at)
    for field in ("acknowledged_at", "resolved_at"):
        tenant.drifts.filter(**{f"{field}__gte": started}).update(**{field: at})
