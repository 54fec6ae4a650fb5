"""A refresh or an apply can copy a loosening into the state, after which the two sides agree. This finds it anyway."""

from collections.abc import Hashable
from dataclasses import replace

from apps.drifts.findings import Findings
from apps.drifts.models import Drift, Policy
from driftboard.core.diff import Edit, place_of
from driftboard.core.documents import Document, canonical
from driftboard.core.judge import headline_of
from driftboard.core.masking import MASK_START
from driftboard.core.objects import Declared, PolicyObject
from driftboard.core.results import Assessor
from driftboard.core.verdicts import Change, Impact, Result, Severity, Status
from driftboard.policies.advice import resource_type
from driftboard.policies.registry import SYSTEMS

TAKEN_OVER = (
    "Terraform's state has taken this over, by a refresh or an apply. "
    "If the code still asks for what was there before, an apply restores it"
)


def against(earlier: Document, result: Result, findings: Findings) -> Result:
    """The result that the live object would have if Terraform held an earlier document of it."""
    assert result.live
    declared = result.declared or Declared(result.live, "", "", "")
    declared = replace(declared, policy=replace(declared.policy, document=earlier))
    if mask := findings.secrets.masks.get(result.key):
        declared = mask.declared(declared)  # It may have been stored before the state marked anything.
    return _assessor(result.live, findings).both(result.key, declared, result.live)


def loosening(policy: Policy, drift: Drift | None, result: Result, held_id: str, findings: Findings) -> Result | None:
    """Against the baseline, or else against what the open drift held a scan ago, which then becomes the baseline."""
    earlier = [policy.baseline] if policy.baseline_id != held_id else []
    if drift and (drift.declared_id or drift.live_id) != held_id:
        earlier.append(drift.declared or drift.live)
    for document in filter(None, earlier):
        if loosened := _with_loosenings(result, document.content, findings):
            policy.baseline = document
            return loosened
    return None


def _with_loosenings(result: Result, baseline: Document, findings: Findings) -> Result | None:
    """The result together with each loosening of the baseline that it does not show. None if there is none."""
    if not result.live:
        return _with_lost_guardrail(result, baseline, findings)
    since_baseline = against(baseline, result, findings)
    shown = set(map(_outcome, result.semantic_changes))
    unseen = [
        change for change in since_baseline.semantic_changes if _may_loosen(change) and _outcome(change) not in shown
    ]
    if not unseen:
        return None
    notes = [*result.notes, TAKEN_OVER] if result.declared else result.notes
    if not result.status.is_real:
        return replace(since_baseline, severity=Severity.HIGH, notes=notes)
    changes = [*unseen, *result.changes]
    managed = result.status is Status.SEMANTIC
    return replace(
        result,
        changes=changes,
        impact=since_baseline.impact if managed else None,
        severity=Severity.HIGH,
        headline=headline_of(changes) if managed else f"{headline_of(changes)}. {result.headline}",
        notes=notes,
    )


def imported_hole(drift: Drift, imported: Result, findings: Findings) -> Result | None:
    """The result of a hand-made object that a state has imported, if the object opens a hole."""
    if drift.status != Status.UNMANAGED or not (imported.declared and imported.live) or is_partly_confirmed(drift):
        return None
    assessor = _assessor(imported.live, findings)
    hole = assessor.unmanaged(imported.key, imported.live)
    if hole.severity is not Severity.HIGH:
        return None
    return replace(
        hole,
        declared=imported.declared,
        headline=f"This {assessor.kind.noun} opens a hole, and was made outside the Terraform state that now holds it",
        changes=imported.changes,
        remediations=imported.remediations,
        notes=[*imported.notes, TAKEN_OVER],
    )


def is_partly_confirmed(drift: Drift) -> bool:
    """Of an open drift: a person has agreed to the part that was taken over, and no scan has dropped that part yet."""
    return bool(drift.address) and not drift.awaits_confirmation and TAKEN_OVER in drift.detail.content["notes"]


def as_object(policy: Policy, document: Document) -> PolicyObject:
    return PolicyObject(policy.kind, policy.cloud_id, document, policy.name, policy.scope, hints=policy.hints)


def as_missing(policy: Policy, last_seen: Document, findings: Findings) -> Result:
    """The result that an object would have if the state that let it go still held it."""
    declared = Declared(as_object(policy, last_seen), policy.address, resource_type(policy.address), policy.state)
    result = _assessor(declared.policy, findings).missing(policy.key, declared)
    return replace(result, notes=[*result.notes, TAKEN_OVER])


def _with_lost_guardrail(missing: Result, baseline: Document, findings: Findings) -> Result | None:
    """A guardrail that is switched off before it is deleted is lost all the same."""
    assert missing.declared
    earlier = replace(missing.declared, policy=replace(missing.policy, document=baseline))
    severity = _assessor(missing.policy, findings).missing(missing.key, earlier).severity
    if severity is not Severity.HIGH or missing.severity is Severity.HIGH:
        return None
    return replace(missing, severity=severity, notes=list(dict.fromkeys([*missing.notes, TAKEN_OVER])))


def _assessor(policy: PolicyObject, findings: Findings) -> Assessor:
    return Assessor(SYSTEMS.kinds[policy.kind], findings.estate, findings.secrets)


def _may_loosen(change: Change) -> bool:
    # Earlier documents are stored masked, so the direction of a sensitive change cannot be told.
    return change.impact is Impact.LOOSENS or MASK_START in canonical([change.declared, change.live])


def _outcome(change: Change) -> Hashable:
    value = change.declared if change.edit is Edit.REMOVED else change.live
    return place_of(change.path), change.edit, canonical(value), change.impact
