"""The same change on many objects of a tenant is one row of the queue."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import Count, F, Max, Min, Q, QuerySet, Window
from django.db.models.functions import Coalesce, RowNumber
from django.utils import timezone

from apps.drifts.models import Drift

MEMBERS_SHOWN = 15

Drifts = QuerySet[Drift]
Group = dict[str, Any]


class Row(NamedTuple):
    group: Group
    members: list[Drift]  # the latest few

    @property
    def first(self) -> Drift:
        return self.members[0]


def grouped(drifts: Drifts, by: str = "fingerprint", order: tuple[str, ...] = ("worst", "-latest")) -> QuerySet[Any]:
    """`by` is "pk" for a row to each drift."""
    return (
        drifts.values("tenant_id", key=F(by))
        .annotate(
            size=Count("pk"),
            worst=Min("severity"),
            latest=Max(Coalesce("resolved_at", "changed_at")),
            resolved=Count("resolved_at"),
            unread=Count("unknown_since"),
            acknowledged=Count("acknowledged_at"),
            assigned=Count("assignee"),
            accepted=Count("pk", filter=Q(accepted_until__gt=timezone.now())),
            waiting=Count("pk", filter=Q(awaits_confirmation=True)),
        )
        .order_by(*order, "tenant_id", "key")
    )


def rows_of(drifts: Drifts, groups: list[Group], by: str = "fingerprint") -> list[Row]:
    place = Window(RowNumber(), partition_by=["tenant_id", by], order_by=["-changed_at", "pk"])
    of_groups = drifts.filter(
        tenant__in={group["tenant_id"] for group in groups}, **{f"{by}__in": [group["key"] for group in groups]}
    )
    shown = of_groups.annotate(place=place).filter(place__lte=MEMBERS_SHOWN).values("pk")
    members = defaultdict(list)
    for drift in Drift.objects.filter(pk__in=shown).select_related("policy", "assignee").prefetch_related("tenant"):
        members[drift.tenant_id, getattr(drift, by)].append(drift)
    rows = [Row(group, sorted(members[group["tenant_id"], group["key"]], key=_name)) for group in groups]
    # A scan may have emptied a group since it was counted.
    return [row for row in rows if row.members]


def _name(drift: Drift) -> tuple[str, int]:
    return drift.policy.name, drift.pk
