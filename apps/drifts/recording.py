"""Write a scan's findings. Only what differs from the last scan is loaded or written."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from django.db.models import Model

from apps.drifts import bulk
from apps.drifts.documents import Shelf
from apps.drifts.findings import Findings
from apps.drifts.models import Drift, Event, Policy, Version
from apps.drifts.takeover import as_object
from apps.drifts.tracking import Tracker, detail_of, has_noise, place_in_terraform
from apps.tenants.models import Tenant
from driftboard.core.objects import PolicyObject
from driftboard.core.verdicts import Result
from driftboard.core.wording import one_line

BATCH = 900
Row = TypeVar("Row", bound=Model)


class Recorded(NamedTuple):
    events: list[Event]  # for the caller to append
    revised: bool  # whether anything changed of an object that had been met before


def record(tenant: Tenant, findings: Findings, now: datetime) -> Recorded:
    """Call it in a transaction that holds `tenant.lock()`."""
    shelf = Shelf(tenant)
    # Of several claims on one object, the first is the worst.
    results = {result.key: result for result in reversed(findings.report.results)}
    vendor_made = {key: findings.secrets.masked_estate.live[key] for key in findings.report.vendor_made}
    keys = list(_keys_to_visit(shelf, results, vendor_made, findings).items())
    events: list[Event] = []
    revised = False
    for start in range(0, len(keys), BATCH):  # All rows at once would take more memory than the policies do.
        trackers, as_loaded = _trackers(dict(keys[start : start + BATCH]), findings, shelf, now)
        for tracker in trackers:
            _track(tracker, results.get(tracker.policy.key), vendor_made.get(tracker.policy.key))
            events += tracker.events
        shelf.save()
        revised |= _save(tenant, trackers, as_loaded)
    return Recorded(events, revised)


def _track(tracker: Tracker, result: Result | None, vendor_made: PolicyObject | None) -> None:
    if result and (result.status.is_real or tracker.policy.key not in tracker.findings.unknown):
        tracker.judged(result)
    elif vendor_made:
        tracker.left_to_vendor(vendor_made)
    elif reason := _why_unknown(tracker.policy, tracker.findings):
        tracker.unknown(reason)
    else:
        tracker.gone()


def _keys_to_visit(
    shelf: Shelf, results: dict[str, Result], vendor_made: dict[str, PolicyObject], findings: Findings
) -> dict[str, int | None]:
    """Each with the primary key of its row, if it has one."""
    rows = Policy.objects.filter(tenant=shelf.tenant).values_list("key", "pk", "live_id", "state", "address", "vendor")
    seen = {row[0]: row[1:] for row in rows}
    still_open = Drift.objects.filter(tenant=shelf.tenant).open()
    drifting = set(still_open.real().values_list("policy_id", flat=True))
    noise = {
        policy: None if unknown_since else detail
        for policy, detail, unknown_since in still_open.filter(is_real=False).values_list(
            "policy_id", "detail_id", "unknown_since"
        )
    }

    def is_as_before(key: str) -> bool:
        pk, *row = seen[key]
        if pk in drifting:
            return False
        if result := results.get(key):
            if result.status.is_real or not result.live or key in findings.secrets.masks:
                return False
            shown = shelf.id_of(detail_of(result)) if has_noise(result) else ""
            return noise.get(pk, "") == shown and row[:3] == [
                shelf.id_of(result.live.document),
                *place_in_terraform(result),
            ]
        if live := vendor_made.get(key):
            return pk not in noise and (row[0], row[3]) == (shelf.id_of(live.document), one_line(live.vendor))
        return pk not in noise and (row[0] is None or key in findings.unknown)

    visit: dict[str, int | None] = {key: row[0] for key, row in seen.items() if not is_as_before(key)}
    visit |= {key: None for key in (*reversed(results), *vendor_made) if key not in seen}
    return {key: pk for key, pk in visit.items() if key not in findings.held}


def _trackers(
    keys: dict[str, int | None], findings: Findings, shelf: Shelf, now: datetime
) -> tuple[list[Tracker], dict[Model, list[Any]]]:
    known = [pk for pk in keys.values() if pk]
    policies = Policy.objects.select_related("live", "baseline").in_bulk(known)
    drifts: dict[tuple[int | None, bool], Drift] = {}
    for drift in Drift.objects.filter(policy__in=known):
        drift.policy = policies[drift.policy_id]
        drifts[drift.policy_id, drift.is_real] = drift
    trackers = []
    for key, pk in keys.items():
        policy = policies[pk] if pk else Policy(tenant_id=shelf.tenant.pk, key=key)
        trackers.append(Tracker(policy, drifts.get((pk, True)), drifts.get((pk, False)), findings, shelf, now))
    return trackers, {row: _values(row) for row in (*policies.values(), *drifts.values())}


def _why_unknown(policy: Policy, findings: Findings) -> str | None:
    if reason := findings.unknown.get(policy.key) or findings.unknown.get(policy.cloud_id.lower()):
        return reason
    if policy.key in findings.estate.live or policy.key in findings.estate.declared:
        return "Terraform is replacing it"
    last = policy.live or policy.baseline
    return findings.why_unread(as_object(policy, last.content if last else {}))


def _values(row: Model) -> list[Any]:
    return [getattr(row, field.attname) for field in row._meta.concrete_fields]


def _save(tenant: Tenant, trackers: list[Tracker], as_loaded: dict[Model, list[Any]]) -> bool:
    """Whether it revised anything of an object that had a row already."""
    policies = [tracker.policy for tracker in trackers]
    drifts = [drift for tracker in trackers for drift in (tracker.drift, tracker.noise) if drift]
    new_drifts = [drift for drift in drifts if not drift.pk]
    updated = _update(Policy, policies, as_loaded) + _update(Drift, drifts, as_loaded)
    revised = bool(updated) or any(drift.policy.pk for drift in new_drifts)
    _add_policies(tenant, [policy for policy in policies if not policy.pk])
    _add_drifts(new_drifts)
    bulk.insert(Version, [one.version._asdict() | {"policy_id": one.policy.pk} for one in trackers if one.version])
    return revised


def _update(model: type[Row], rows: Sequence[Row], as_loaded: dict[Model, list[Any]]) -> int:
    """Returns how many had changed."""
    changed = [row for row in rows if row.pk and _values(row) != as_loaded[row]]
    fields = [field.name for field in model._meta.concrete_fields if not field.primary_key]
    # An upsert, as `bulk_update` builds a CASE for each column of each row.
    model._default_manager.bulk_create(changed, update_conflicts=True, update_fields=fields, unique_fields=["id"])
    return len(changed)


def _add_policies(tenant: Tenant, policies: list[Policy]) -> None:
    bulk.insert(Policy, list(map(vars, policies)))
    ids = dict(tenant.policies.filter(key__in=[policy.key for policy in policies]).values_list("key", "pk"))
    for policy in policies:
        policy.id = ids[policy.key]


def _add_drifts(drifts: list[Drift]) -> None:
    for drift in drifts:
        drift.policy = drift.policy  # It may have got its id since.
    bulk.insert(Drift, list(map(vars, drifts)))
    added = Drift.objects.filter(policy__in=[drift.policy_id for drift in drifts])
    ids = {(policy, is_real): pk for policy, is_real, pk in added.values_list("policy", "is_real", "pk")}
    for drift in drifts:
        drift.id = ids[drift.policy_id, drift.is_real]
