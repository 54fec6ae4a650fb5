from django.utils import timezone

from apps.alerts import sending
from driftboard.celery import app, nudge

# A channel with a backlog then gives way to other work, until the next tick.
SECONDS_A_TURN = 10


@app.task  # type: ignore[untyped-decorator]
def dispatch() -> None:
    """Each channel gets a task of its own, so that a slow one holds up no other."""
    for channel_id in list(sending.ready(timezone.now()).values_list("channel", flat=True).distinct()):
        nudge(deliver.name, channel_id)


@app.task  # type: ignore[untyped-decorator]
def deliver(channel_id: int) -> None:
    sending.deliver(channel_id, SECONDS_A_TURN)
