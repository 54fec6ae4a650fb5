from typing import Any

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from apps.alerts.ticket_text import ticket_body, ticket_title
from apps.api.drift_shapes import Drift, DriftDetail, DriftPage, Ticket
from apps.api.paging import Paging, page
from apps.api.routes import Call, Routes
from apps.api.shapes import severity_of
from apps.drifts import models
from apps.drifts.filters import DriftFilter, Stage, choice_field

FROM_RESULT = ("edited_at", "changes", "remediations", "reach", "also_claimed_by", "notes")

routes = Routes(tags=["Drifts"])


class DriftQuery(Paging, DriftFilter):
    has_ticket = choice_field([("true", "Yes"), ("false", "No")], "Whether a ticket is linked")

    def apply(self, drifts: QuerySet[models.Drift]) -> QuerySet[models.Drift]:
        unlinked = Q(ticket_key="", ticket_url="")
        wanted = {"true": ~unlinked, "false": unlinked, "": Q()}[self.cleaned_data["has_ticket"]]
        return super().apply(drifts).filter(wanted)


@routes.route("GET", "tenants/{slug}/drifts", DriftPage, query=DriftQuery)
def list_drifts(request: Call, slug: str) -> DriftPage:
    """Real drifts that are open, unless `stage` or `status` asks for others. The filters are those of the pages."""
    drifts, next_page = page(request, request.query.apply(_drifts(request)))
    return DriftPage(results=[shown(drift) for drift in drifts], next=next_page)


@routes.route("GET", "tenants/{slug}/drifts/{int:id}", DriftDetail)
def get_drift(request: Call, slug: str, id: int) -> DriftDetail:
    """With its changes, its remediations, and the text for a ticket."""
    drift = find(request, id)
    result = {name: drift.detail.content[name] for name in FROM_RESULT}
    return DriftDetail(**_fields(drift), **result, ticket_title=ticket_title(drift), ticket_body=ticket_body(drift))


def find(request: Call, id: int) -> models.Drift:
    return get_object_or_404(_drifts(request), pk=id)


def shown(drift: models.Drift) -> Drift:
    return Drift(**_fields(drift))


def ticket_of(drift: models.Drift) -> Ticket | None:
    if not (drift.ticket_key or drift.ticket_url):
        return None
    return Ticket(key=drift.ticket_key or None, url=drift.ticket_url or None)


def _drifts(request: Call) -> QuerySet[models.Drift]:
    return request.auth.tenant.drifts.select_related("policy", "assignee")


def _fields(drift: models.Drift) -> dict[str, Any]:
    policy = drift.policy
    return {
        "id": drift.pk,
        "cloud_id": policy.cloud_id or None,
        "cloud": drift.cloud,
        "kind": policy.kind,
        "name": policy.name,
        "scope": policy.scope,
        "address": drift.address or None,
        "state": drift.state or None,
        "status": drift.status,
        "impact": drift.impact or None,
        "severity": severity_of(drift),
        "headline": drift.headline,
        "edited_by": drift.edited_by or None,
        "fingerprint": drift.fingerprint,
        "stage": _stage(drift),
        "resolution": (drift.resolved_at and drift.resolution) or None,
        "awaits_confirmation": drift.awaits_confirmation,
        "first_seen_at": drift.first_seen_at,
        "opened_at": drift.opened_at,
        "changed_at": drift.changed_at,
        "resolved_at": drift.resolved_at,
        "times_reopened": drift.times_reopened,
        "unknown_since": drift.unknown_since,
        "unknown_reason": drift.unknown_reason or None,
        "assignee": drift.assignee and drift.assignee.get_username(),
        "acknowledged_at": drift.acknowledged_at,
        "accepted_until": drift.accepted_until,
        "accepted_reason": drift.accepted_reason or None,
        "ticket": ticket_of(drift),
        "url": drift.link,
    }


def _stage(drift: models.Drift) -> Stage:
    if drift.resolved_at:
        return Stage.RESOLVED
    if not drift.is_real:
        return Stage.OPEN
    if drift.is_accepted():
        return Stage.ACCEPTED
    return Stage.CONFIRM if drift.awaits_confirmation else Stage.ATTENTION
