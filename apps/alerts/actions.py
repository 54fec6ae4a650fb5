"""What an admin does on the page of a channel: Test and Resend."""

import uuid

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.alerts.channels.base import DeliveryError
from apps.alerts.message import Message, inert
from apps.alerts.models import UNFINISHED, Channel, Delivery, DeliveryStatus, Notice
from apps.alerts.results import explained, record_result
from apps.tenants.audit import audit
from driftboard.collectors.base import Errand


def send_test(channel: Channel) -> str:
    """The result in words. `channel.last_ok` says whether it is a good one."""
    tenant = channel.tenant
    message = Message(
        id=uuid.uuid4(),
        type="channel.test",
        at=timezone.now(),
        tenant_slug=tenant.slug,
        tenant_name=tenant.name,
        title="A test from Driftboard",
        summary=f"The {inert(channel.label)} works. Alerts of policy drift will arrive here.",
        link=f"{settings.SITE_URL}/t/{tenant.slug}/",
    )
    try:
        with explained():
            errand = Errand(channel.allow_private, lambda: None)
            result = channel.transport_class(channel.resolved_settings(), errand).test(message)
    except DeliveryError as error:
        return record_result(channel, str(error), ok=False)
    return record_result(channel, result, ok=True)


@transaction.atomic
def resend(delivery: Delivery, actor: str) -> None:
    """Try it now. What has arrived before goes as a new message, since a receiver would drop an id that it knows."""
    delivery = Delivery.objects.select_for_update().get(pk=delivery.pk)
    channel = delivery.channel
    if delivery.status == DeliveryStatus.SENT:
        again = Delivery.objects.create(channel=channel, occasion=delivery.occasion, lane=delivery.lane)
        told = delivery.notices.values("topic_id", "event_id")
        Notice.objects.bulk_create([Notice(delivery=again, **notice) for notice in told], batch_size=1000)
    elif delivery.status != DeliveryStatus.SENDING:
        delivery.attempts = delivery.attempts if delivery.status in UNFINISHED else 0
        delivery.status, delivery.due_at = DeliveryStatus.WAITING, timezone.now()
        delivery.save()
    audit(channel.tenant, actor, "resent", f"delivery {delivery.pk} of {channel.label}")
