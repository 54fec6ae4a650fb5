"""Who was told of what."""

from datetime import datetime
from typing import NamedTuple

from apps.alerts.models import UNFINISHED, Delivery
from apps.drifts.models import Drift

MOST_SHOWN = 50


class Told(NamedTuple):
    at: datetime
    channel_name: str
    status: str
    error: str


def deliveries_of(drift: Drift) -> list[Told]:
    """Newest first."""
    deliveries = Delivery.objects.filter(notices__topic__drift=drift).select_related("channel").distinct()
    return [
        Told(one.attempted_at or one.created_at, one.channel.name, one.status, one.error)
        for one in deliveries.order_by("-pk")[:MOST_SHOWN]
    ]


def prune(before: datetime) -> None:
    old = Delivery.objects.filter(created_at__lt=before).exclude(status__in=UNFINISHED)
    old.exclude(notices__topic__drift__in=Drift.objects.open()).delete()
