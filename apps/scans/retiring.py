"""Retiring a source is a person's act: until then, one that is gone counts as unread."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from apps.connections.configured import retired
from apps.connections.models import Connection, Side
from apps.drifts.models import Drift, Policy
from apps.drifts.triage import close_as_retired
from apps.scans.models import State
from apps.tenants.audit import audit


@transaction.atomic
def retire_state(state: State, actor: str) -> None:
    """Stop waiting for a state that vanished or cannot be read. What it held becomes unmanaged."""
    connection = state.connection
    _let_go(connection, [state], actor)
    connection.outages.filter(part=state.name, ended_at=None).update(ended_at=timezone.now())
    audit(connection.tenant, actor, "retired", f"state {state.label}")


@receiver(retired, sender=Connection)
def _connection_retired(instance: Connection, actor: str, **_: Any) -> None:
    if instance.side == Side.STATE:
        _let_go(instance, list(instance.states.all()), actor)
    else:
        close_as_retired(instance.tenant, Drift.objects.filter(connection=instance), actor)
    instance.outages.filter(ended_at=None).update(ended_at=timezone.now())
    Connection.objects.filter(pk=instance.pk).update(first_read_at=None)


def _let_go(connection: Connection, states: list[State], actor: str) -> None:
    theirs = Q(tenant=connection.tenant, state__in=[state.label for state in states])
    close_as_retired(connection.tenant, Drift.objects.filter(theirs), actor)
    Policy.objects.filter(theirs).update(state="", address="")
    State.objects.filter(pk__in=[state.pk for state in states]).update(retired=True)
