import json
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.connections.models import Connection
from apps.tenants.models import Tenant
from driftboard.core import verdicts


class Document(models.Model):
    """JSON, stored once for each distinct content. It is text, since PostgreSQL's jsonb refuses some of JSON."""

    id = models.CharField(primary_key=True, max_length=32)  # a hash of the tenant and the body
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    body = models.TextField()

    def __str__(self) -> str:
        return self.id

    @cached_property
    def content(self) -> Any:
        return json.loads(self.body)


def document_field(*, null: bool = True) -> Any:
    return models.ForeignKey(Document, models.RESTRICT, null=null, blank=null, related_name="+")


class Policy(models.Model):
    """A policy object that a scan has met, on either side."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="policies", db_index=False)
    key = models.TextField()  # the canonical cloud id
    cloud_id = models.TextField()
    kind = models.CharField(max_length=50)
    name = models.TextField()
    scope = models.TextField()
    # Where Terraform last held it.
    state = models.TextField(blank=True)
    address = models.TextField(blank=True)
    vendor = models.TextField(blank=True)  # why it is never unmanaged
    hints = models.JSONField(default=dict)
    # Places that a state has ever marked sensitive. They stay masked when it lets the object go.
    sensitive = models.JSONField(default=list)
    # As last seen. None while it is not in the cloud.
    live: Document | None = document_field()
    live_id: str | None
    # What was last agreed on. A loosening of this needs a person's word, whatever the state says by now.
    baseline: Document | None = document_field()
    baseline_id: str | None

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="one_policy_by_a_key")]

    def __str__(self) -> str:
        return self.name or self.cloud_id


class Version(models.Model):
    """What a policy object was in the cloud from `seen_at` on."""

    policy = models.ForeignKey(Policy, models.CASCADE, related_name="versions")
    document: Document | None = document_field()  # None: deleted
    document_id: str | None
    seen_at = models.DateTimeField()
    edited_by = models.TextField(blank=True)
    edited_at = models.TextField(blank=True)  # as the cloud writes it

    def __str__(self) -> str:
        return f"{self.policy} at {self.seen_at}"


class Severity(models.IntegerChoices):
    """Numbers, so that an index gives the worst first."""

    HIGH = 1, "high"
    MEDIUM = 2, "medium"
    LOW = 3, "low"
    NONE = 4, "none"

    @classmethod
    def of(cls, severity: verdicts.Severity | None) -> "Severity":
        return cls[severity.name] if severity else cls.NONE


class Resolution(models.TextChoices):
    FIXED = "fixed"  # the cloud came back to the code
    ADOPTED = "adopted"  # the state took the change over
    EXCLUDED = "excluded"  # a pattern now leaves it out
    RETIRED = "retired"  # its source is no longer read


class DriftQuerySet(models.QuerySet["Drift"]):
    def real(self) -> Self:
        return self.filter(is_real=True)

    def open(self) -> Self:
        return self.filter(resolved_at=None)

    def needing_a_person(self) -> Self:
        return self.real().open().exclude(accepted_until__gt=timezone.now())


class Drift(models.Model):
    """One row from first seen to resolved, reopened if the drift returns.

    An object's noise has a row apart from its real drift, as undoing an edit resolves the one and often leaves the
    other. Noise has no events.
    """

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="drifts")
    policy = models.ForeignKey(Policy, models.CASCADE, related_name="drifts", db_index=False)
    is_real = models.BooleanField()
    cloud = models.CharField(max_length=30)  # the policy system's name
    connection = models.ForeignKey(Connection, models.SET_NULL, null=True, blank=True, related_name="+")
    state = models.TextField(blank=True)
    address = models.TextField(blank=True)

    status = models.CharField(max_length=10)
    impact = models.CharField(max_length=12, blank=True)
    severity = models.PositiveSmallIntegerField(choices=Severity.choices)
    headline = models.TextField()
    edited_by = models.TextField(blank=True)
    # Of the real difference alone, so the same change on many objects has the same one.
    fingerprint = models.CharField(max_length=32)
    rules = models.TextField(blank=True)  # ids of the rules that explained something, between spaces
    # The result as `check` prints it, with `normalised`: both sides after the rules.
    detail: Document = document_field(null=False)
    detail_id: str
    declared: Document | None = document_field()
    declared_id: str | None
    live: Document | None = document_field()
    live_id: str | None

    first_seen_at = models.DateTimeField()
    opened_at = models.DateTimeField()
    changed_at = models.DateTimeField()
    times_reopened = models.PositiveIntegerField(default=0)
    resolved_at = models.DateTimeField(null=True, blank=True)
    resolution = models.CharField(max_length=10, choices=Resolution.choices, blank=True)
    # The state took over a loosening. With `resolution` set, nothing else is left of the drift.
    awaits_confirmation = models.BooleanField(default=False)
    unknown_since = models.DateTimeField(null=True, blank=True)
    unknown_reason = models.TextField(blank=True)
    state_locked = models.BooleanField(default=False)

    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    acknowledged_at = models.DateTimeField(null=True, blank=True)
    accepted_until = models.DateTimeField(null=True, blank=True)
    accepted_reason = models.TextField(blank=True)
    ticket_key = models.CharField(max_length=200, blank=True)
    ticket_url = models.URLField(max_length=2000, blank=True)

    objects = DriftQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["policy", "is_real"], name="one_drift_of_a_policy")]
        indexes = [
            models.Index(
                fields=["tenant", "is_real", "severity", "-changed_at"],
                condition=Q(resolved_at=None),
                name="open_drifts",
            ),
            models.Index(fields=["tenant", "is_real"], name="all_drifts"),
            models.Index(fields=["accepted_until"], condition=Q(accepted_until__isnull=False), name="accepted_drifts"),
        ]

    def __str__(self) -> str:
        return self.headline

    def get_absolute_url(self) -> str:
        return f"/t/{self.tenant.slug}/drifts/{self.pk}/"

    @property
    def link(self) -> str:
        return settings.SITE_URL + self.get_absolute_url()

    def is_accepted(self, at: datetime | None = None) -> bool:
        return bool(self.accepted_until and self.accepted_until > (at or timezone.now()))


class EventKind(models.TextChoices):
    OPENED = "opened"
    CHANGED = "changed"
    RESOLVED = "resolved"
    REOPENED = "reopened"
    ADOPTED = "adopted", "Taken over by the state"  # an open loosening, which now waits for a person
    EDITED = "edited"  # in the cloud and the state alike, so there is no drift
    SOURCE_FAILED = "source_failed", "Could not read"
    SOURCE_RECOVERED = "source_recovered", "Read again"
    ACKNOWLEDGED = "acknowledged"
    ASSIGNED = "assigned"
    COMMENTED = "commented"
    ACCEPTED = "accepted"
    LAPSED = "lapsed", "Acceptance ended"
    TICKET_LINKED = "ticket_linked"


class Event(models.Model):
    """A line of the timeline, as things stood then. Add them with `timeline.append`, and never change one."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="events", db_index=False)
    # Rises in the order of commits, which a primary key does not, so a poller can resume from it.
    number = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=20, choices=EventKind.choices)
    at = models.DateTimeField()
    # Only a number: scans are pruned sooner than the events of an open drift.
    scan_number = models.PositiveBigIntegerField(null=True, blank=True)
    drift = models.ForeignKey(Drift, models.CASCADE, null=True, blank=True, related_name="events")
    policy = models.ForeignKey(Policy, models.CASCADE, null=True, blank=True, related_name="events")
    # The source that failed or recovered.
    connection = models.ForeignKey(Connection, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    headline = models.TextField()
    # The comment, the reason, the assignee, the resolution, the ticket, or why a source could not be read.
    text = models.TextField(blank=True)
    actor = models.TextField(blank=True)  # who triaged, or who the cloud says edited
    cloud = models.CharField(max_length=30, blank=True)
    status = models.CharField(max_length=10, blank=True)
    impact = models.CharField(max_length=12, blank=True)
    severity = models.PositiveSmallIntegerField(choices=Severity.choices, default=Severity.NONE)
    detail: Document | None = document_field()
    detail_id: str | None
    # Found by a new source's first read: old news, not a change.
    first_read = models.BooleanField(default=False)
    while_accepted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "number"], name="one_event_by_a_number")]
        indexes = [models.Index(fields=["tenant", "at"])]

    def __str__(self) -> str:
        return f"{self.kind}: {self.headline}"
