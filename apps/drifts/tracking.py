"""One policy object through one scan: its versions, the life of its drift, and the events that tell of them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from apps.drifts import takeover, timeline
from apps.drifts.documents import Shelf, digest
from apps.drifts.findings import EXCLUDED, Findings
from apps.drifts.models import Drift, Event, EventKind, Policy, Resolution, Severity
from driftboard.core import verdicts
from driftboard.core.diff import path_text
from driftboard.core.documents import Document, canonical
from driftboard.core.objects import PolicyObject
from driftboard.core.output import result_json
from driftboard.core.verdicts import Result, Status
from driftboard.core.wording import one_line, printable

PARTLY_READ = "The export leaves out the part that had drifted"


def fingerprint(result: Result) -> str:
    """Noise is no part of it, and any move of the real difference is."""
    changes = sorted(canonical([path_text(change.path), *change[1:4]]) for change in result.semantic_changes)
    whole = result.normalised[1] if result.status is Status.UNMANAGED else None
    return digest(canonical([result.policy.kind, result.status, result.impact, result.severity, changes, whole]))


def detail_of(result: Result) -> Document:
    return result_json(result) | {"normalised": result.normalised}


def has_noise(result: Result) -> bool:
    """Nothing real differs, yet there is something to mend."""
    return not result.status.is_real and bool(result.changes or result.remediations)


class NewVersion(NamedTuple):
    """The columns of a `Version` other than its policy."""

    document_id: str | None
    seen_at: datetime
    edited_by: str
    edited_at: str


@dataclass
class Tracker:
    """Changes rows in memory. `recording` saves them."""

    policy: Policy
    drift: Drift | None
    noise: Drift | None
    findings: Findings
    shelf: Shelf
    now: datetime
    events: list[Event] = field(default_factory=list)
    version: NewVersion | None = None

    def __post_init__(self) -> None:
        self._last_seen = self.policy.live  # in the cloud, before this scan

    def judged(self, result: Result) -> None:
        self._saw(result.policy, result.live)
        if self._only_lacks_context(result):
            for drift in (self.drift, self.noise):
                _mark_known(drift)
            return
        self._track_noise(result)
        self._track_drift(result)
        if self.version and result.live and not self.events:
            if self._last_seen:
                self._note_edit(takeover.against(self._last_seen.content, result, self.findings))
            elif self.policy.pk or not self.findings.is_first_read(result):
                self._note(result.live, "Created, and held by Terraform")

    def left_to_vendor(self, live: PolicyObject) -> None:
        self._saw(live, live)
        self._close(self.noise)
        self.policy.baseline = None
        if self._is_open:
            self._resolve(Resolution.EXCLUDED if live.vendor.startswith(EXCLUDED) else Resolution.ADOPTED)
        elif self.version and self._last_seen:
            unjudged = Result(self.policy.key, Status.IN_SYNC, None, live)
            self._note_edit(takeover.against(self._last_seen.content, unjudged, self.findings))

    def gone(self) -> None:
        """Neither the cloud nor a state has it."""
        self._new_version(None)
        self._close(self.noise)
        if self.drift and self._is_open and self.drift.status == Status.MISSING:
            self._let_go(self.drift)
        elif self._last_seen and self.policy.address:
            self._deleted(takeover.as_missing(self.policy, self._last_seen.content, self.findings))
        elif self._is_open:
            self._resolve(Resolution.FIXED)
        if not self._is_open:
            self.policy.baseline = None

    def unknown(self, reason: str) -> None:
        for drift in (self.drift, self.noise):
            if drift and not drift.resolved_at:
                drift.unknown_since, drift.unknown_reason = drift.unknown_since or self.now, one_line(reason, 1000)

    @property
    def _is_open(self) -> bool:
        return bool(self.drift and not self.drift.resolved_at)

    def _saw(self, policy: PolicyObject, live: PolicyObject | None) -> None:
        row = self.policy
        row.cloud_id, row.kind, row.hints = printable(policy.id), policy.kind, policy.hints
        row.name, row.scope, row.vendor = one_line(policy.name), printable(policy.scope), one_line(policy.vendor)
        row.sensitive = sorted(map(list, set(self.findings.estate.places_to_mask(row.key))))
        self._new_version(live)

    def _new_version(self, live: PolicyObject | None) -> None:
        live_id = self.shelf.keep(live.document) if live else None
        if live_id != self.policy.live_id:
            self.policy.live_id = live_id
            editor, edited_at = (one_line(live.editor), one_line(live.edited_at)) if live else ("", "")
            self.version = NewVersion(live_id, self.now, editor, edited_at)

    def _only_lacks_context(self, result: Result) -> bool:
        """A verdict may rest on other objects. While some are unread, it stands until the object itself changes."""
        last = self.drift if self._is_open else self.noise
        if self.version or not last or last.resolved_at or result.policy.system not in self.findings.partly_read:
            return False
        declared_id = self.shelf.id_of(result.declared.policy.document) if result.declared else None
        if last.declared_id != declared_id or last.fingerprint == fingerprint(result):
            return False
        return not takeover.is_partly_confirmed(last)

    def _track_noise(self, result: Result) -> None:
        if not has_noise(result):
            self._close(self.noise)
            return
        self.noise = self.noise or self._new_drift(is_real=False)
        if self.noise.resolved_at:
            self.noise.opened_at, self.noise.resolved_at, self.noise.resolution = self.now, None, ""
        shown = self.noise.detail_id
        self._describe(self.noise, result)
        if self.noise.detail_id != shown:
            self.noise.changed_at = self.now

    def _track_drift(self, result: Result) -> None:
        held = result.declared.policy if result.declared else result.policy
        self.policy.state, self.policy.address = place_in_terraform(result)
        if unconfirmed := self._unconfirmed(result, held):
            self._report(unconfirmed, taken_over=bool(result.declared), wholly=not result.status.is_real)
        elif result.status.is_real:
            self._report(result)
        elif self.drift and self._is_open:
            self._end(self.drift, result)
        if not self._is_open or not self.policy.baseline_id:
            self.policy.baseline_id = self.shelf.keep(held.document)

    def _unconfirmed(self, result: Result, held: PolicyObject) -> Result | None:
        may_have_moved = self.policy.baseline_id and (self.version or result.status.is_real)
        if not (self._is_open or may_have_moved):
            return None  # The cloud is as it was when the two sides last agreed, or they never have.
        drift, held_id = self.drift if self._is_open else None, self.shelf.id_of(held.document)
        hole = drift and takeover.imported_hole(drift, result, self.findings)
        return hole or takeover.loosening(self.policy, drift, result, held_id, self.findings)

    def _report(self, result: Result, *, taken_over: bool = False, wholly: bool = False) -> None:
        was_open = self._is_open
        drift = self.drift = self.drift or self._new_drift(is_real=True)
        known, was_waiting = drift.fingerprint, drift.awaits_confirmation
        self._describe(drift, result)
        drift.awaits_confirmation, drift.resolution = taken_over, Resolution.ADOPTED if wholly else ""
        cloud_moved = self.version and (known or self._last_seen)
        first_read = self.findings.is_first_read(result) and not cloud_moved
        if was_open and drift.fingerprint == known:
            if taken_over and not was_waiting:
                self._tell(drift, EventKind.ADOPTED, first_read=first_read)
            return
        if was_open and drift.is_accepted(self.now):
            self.events.append(timeline.event_of(drift, EventKind.LAPSED, self.now, text="The difference changed"))
        if not was_open:
            drift.opened_at, drift.resolved_at = self.now, None
            drift.times_reopened += bool(known)
        drift.changed_at = self.now
        drift.acknowledged_at, drift.accepted_until, drift.accepted_reason = None, None, ""
        kind = EventKind.CHANGED if was_open else EventKind.REOPENED if known else EventKind.OPENED
        self._tell(drift, kind, Resolution.ADOPTED if taken_over else "", first_read=first_read)

    def _end(self, drift: Drift, result: Result) -> None:
        """The two sides agree again."""
        assert result.live
        unread = tuple(map(path_text, result.live.unread))
        if any(change["path"].startswith(unread) for change in drift.detail.content["changes"] if not change["rule"]):
            self.unknown(PARTLY_READ)
        elif drift.status == Status.UNMANAGED:
            self._resolve(Resolution.ADOPTED)
        else:
            self._resolve(Resolution.FIXED if self._came_back(drift, result) else Resolution.ADOPTED)

    def _came_back(self, drift: Drift, result: Result) -> bool:
        """Whether the cloud now has what was declared while the drift was open."""
        assert result.declared
        if drift.status == Status.MISSING or drift.declared_id == self.shelf.id_of(result.declared.policy.document):
            return True
        return bool(drift.declared and not takeover.against(drift.declared.content, result, self.findings).impact)

    def _let_go(self, drift: Drift) -> None:
        """The state no longer holds a missing object."""
        _mark_known(drift)
        if drift.severity != Severity.HIGH:
            self._resolve(Resolution.ADOPTED)
            return
        if not drift.awaits_confirmation:
            self._tell(drift, EventKind.ADOPTED)
        drift.awaits_confirmation, drift.resolution = True, Resolution.ADOPTED

    def _deleted(self, missing: Result) -> None:
        missing = self._unconfirmed(missing, missing.policy) or missing
        if missing.severity is verdicts.Severity.HIGH:
            self._report(missing, taken_over=True, wholly=True)
        elif self.drift and self._is_open:
            self._resolve(Resolution.FIXED if self.drift.status == Status.UNMANAGED else Resolution.ADOPTED)
        else:
            self._note(missing.policy, "Deleted, and no longer held by Terraform")

    def _resolve(self, resolution: Resolution) -> None:
        assert self.drift
        self._close(self.drift, resolution)
        self._tell(self.drift, EventKind.RESOLVED, resolution)
        self.drift.accepted_until, self.drift.accepted_reason = None, ""

    def _close(self, drift: Drift | None, resolution: str = "") -> None:
        if drift and not drift.resolved_at:
            drift.resolved_at, drift.resolution = self.now, resolution
            drift.awaits_confirmation = drift.state_locked = False
            _mark_known(drift)

    def _new_drift(self, *, is_real: bool) -> Drift:
        times = dict.fromkeys(("first_seen_at", "opened_at", "changed_at"), self.now)
        return Drift(tenant=self.shelf.tenant, policy=self.policy, is_real=is_real, **times)

    def _describe(self, drift: Drift, result: Result) -> None:
        origin, live = self.findings.origin_of(result), result.live
        drift.cloud, drift.connection = result.policy.system, origin.connection
        drift.state, drift.address = place_in_terraform(result)
        drift.status, drift.impact, drift.severity = result.status, result.impact or "", Severity.of(result.severity)
        drift.headline, drift.edited_by = result.headline, one_line(live.editor) if live else ""
        drift.fingerprint, drift.rules = fingerprint(result), " ".join(sorted(result.rules))
        drift.detail_id = self.shelf.keep(detail_of(result))
        drift.declared_id = self.shelf.keep(result.declared.policy.document) if result.declared else None
        drift.live_id = self.policy.live_id
        drift.state_locked = origin.state_locked
        _mark_known(drift)

    def _tell(self, drift: Drift, kind: EventKind, text: str = "", *, first_read: bool = False) -> None:
        editor = self.version.edited_by if self.version else "" if kind == EventKind.RESOLVED else drift.edited_by
        self.events.append(timeline.event_of(drift, kind, self.now, editor, text))
        self.events[-1].first_read = first_read

    def _note_edit(self, edit: Result) -> None:
        if edit.impact:
            self._note(edit.policy, edit.headline)
            self.events[-1].impact, self.events[-1].detail_id = edit.impact, self.shelf.keep(detail_of(edit))

    def _note(self, policy: PolicyObject, headline: str) -> None:
        event = Event(kind=EventKind.EDITED, at=self.now, policy=self.policy, headline=headline, cloud=policy.system)
        event.actor = one_line(policy.editor)
        self.events.append(event)


def _mark_known(drift: Drift | None) -> None:
    if drift:
        drift.unknown_since, drift.unknown_reason = None, ""


def place_in_terraform(result: Result) -> tuple[str, str]:
    declared = result.declared
    return (printable(declared.state), printable(declared.address)) if declared else ("", "")
