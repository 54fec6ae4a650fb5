"""A scan's account of what it read and what it did not. The REST API offers it as it is: add fields, never rename."""

from collections import Counter

from apps.scans.states import StateRead, StatesRead
from apps.scans.survey import CloudRead, Survey
from driftboard.core.documents import Document
from driftboard.core.output import skipped_json
from driftboard.core.verdicts import Report

MAX_LISTED = 1000


def describe(survey: Survey, report: Report) -> Document:
    claims: dict[str, list[Document]] = {}
    for result in report.results:
        if result.rivals and result.declared:
            claim = {"state": result.declared.state, "address": result.declared.address}
            claims.setdefault(result.policy.id, []).append(claim)
    return {
        "clouds": [_cloud(cloud) for cloud in survey.clouds],
        "states": [_backend(backend) for backend in survey.backends],
        "skipped_by_reason": dict(Counter(skipped.reason for skipped in report.skipped).most_common(MAX_LISTED)),
        "skipped": [skipped_json(skipped) for skipped in report.skipped[:MAX_LISTED]],
        "claimed_twice": [{"id": id, "claims": found} for id, found in list(claims.items())[:MAX_LISTED]],
    }


def _cloud(cloud: CloudRead) -> Document:
    gaps = [] if cloud.fault else sorted(cloud.reading.gaps)
    return {
        "name": cloud.connection.name,
        "kind": cloud.connection.kind,
        "error": cloud.fault or None,
        "objects": len(cloud.reading.live.objects),
        "read": sorted({area.scope or area.system for area in cloud.reading.read}),
        "unread": [{"scope": area.scope or None, "kind": area.kind or None, "reason": reason} for area, reason in gaps],
    }


def _backend(backend: StatesRead) -> Document:
    states = sorted(backend.states, key=lambda read: read.row.name)
    return {
        "name": backend.connection.name,
        "kind": backend.connection.kind,
        "error": backend.fault or None,
        "states": [] if backend.fault else [_state(read) for read in states],
    }


def _state(read: StateRead) -> Document:
    busy_since = read.row.busy_since if read.busy else None
    return {
        "name": read.row.name,
        "objects": read.row.policy_count,
        "error": read.fault or None,
        "has_plan": bool(read.standing_plan),
        "held": read.held,
        "busy_since": busy_since and busy_since.isoformat(),
        "locked_by": (read.lock and read.lock.who) or None,
    }
