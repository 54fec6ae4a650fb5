"""Compare what a survey read, and keep back what an unread state or a running apply could explain."""

import re
from dataclasses import replace
from datetime import datetime
from fnmatch import translate

from apps.drifts.findings import EXCLUDED, Findings, Origin
from apps.drifts.models import Drift, Policy
from apps.scans.holdings import mask_key
from apps.scans.states import MAX_HOLD
from apps.scans.survey import Survey
from apps.tenants.models import Tenant
from driftboard.core.compare import compare, pair_up
from driftboard.core.coverage import Coverage
from driftboard.core.objects import DeclaredSide, LiveSide, PolicyObject, Skipped
from driftboard.core.secrets import Secrets
from driftboard.core.verdicts import Result, Severity, Status
from driftboard.core.wording import listing
from driftboard.policies.registry import SYSTEMS

HELD = "An apply may be under way, so it waits for the next try"
STATE_LOCKED = "State locked: it has been locked or changing for over 30 minutes, so an apply may explain this"


class Assessment:
    def __init__(self, tenant: Tenant, survey: Survey, now: datetime, holding_since: datetime | None) -> None:
        """`holding_since` is that of the scan before."""
        self.tenant, self.survey, self.now = tenant, survey, now
        self.holding_since: datetime | None = None
        self._held_before = holding_since or now
        self._held: set[str] = set()
        self._doubts = _doubts(survey)
        self._locked = {read.row.label for _, read in survey.states if read.busy and not read.held}
        self._new_states = {read.row.label for backend, read in survey.states if not backend.connection.first_read_at}
        self._coverages = [(cloud.connection, cloud.add_to(Coverage())) for cloud in survey.clouds]
        self._coverage = Coverage()
        for cloud in survey.clouds:
            cloud.add_to(self._coverage)
        still_unmanaged = Drift.objects.filter(tenant=tenant, status=Status.UNMANAGED, resolution="").open()
        self._known_unmanaged = set(still_unmanaged.values_list("policy__key", flat=True))
        self.findings = self._assess()

    @property
    def is_waiting(self) -> bool:
        return bool(self._held)

    def _assess(self) -> Findings:
        declared, live = self._sides()
        self.estate = estate = pair_up(declared, live, SYSTEMS)
        remembered = Policy.objects.filter(tenant=self.tenant).exclude(sensitive=[]).values_list("key", "sensitive")
        estate.sensitive = {key: tuple(map(tuple, places)) for key, places in remembered}
        withheld = self._withheld()
        self._exclude()
        key = mask_key(self.tenant)
        report = compare(declared, live, self._coverage, SYSTEMS, key, estate)
        spoken_for = {skipped.key for skipped in withheld}
        report.skipped = [*withheld, *(one for one in report.skipped if one.address or one.key not in spoken_for)]
        report.vendor_made = {key: policy for key, policy in report.vendor_made.items() if key not in spoken_for}
        results, report.results = report.results, []
        for result in results:
            if result.declared or result.key not in spoken_for:
                self._place(result, report.results, report.skipped)
        unknown = {one.key or one.id.lower(): one.reason for one in report.skipped if one.key or one.id}
        return Findings(report, estate, Secrets(estate, key), self._held, unknown, self._why_unread, self._origin_of)

    def _sides(self) -> tuple[DeclaredSide, LiveSide]:
        declared, live = DeclaredSide(), LiveSide()
        for cloud in self.survey.clouds:
            live.extend(cloud.reading.live)
        for backend, read in self.survey.states:
            usable = not (backend.fault or read.fault or read.held)
            declared.extend(read.side if usable else DeclaredSide(facts=read.side.facts))
        return declared, live

    def _withheld(self) -> list[Skipped]:
        """The objects of each state that is unread or busy, by its last good list."""
        withheld = []
        for backend, read in self.survey.states:
            fault = backend.fault or read.fault
            for claim in read.side.objects if fault or read.held else ():
                key = SYSTEMS.key(claim.policy, self.estate.facts)
                if read.vanished and key in self.estate.declared:
                    continue  # It moved to another state.
                if not fault:
                    self._held.add(key)
                reason = f"Could not read the state {read.row.label}: {fault}" if fault else HELD
                withheld.append(Skipped(reason, claim.policy.id, claim.address, claim.state, key))
        return withheld

    def _exclude(self) -> None:
        patterns = [(text, re.compile(translate(text), re.IGNORECASE)) for text in self.tenant.exclude]
        for key, policy in self.estate.live.items():
            if key in self.estate.declared:
                continue
            if text := next((text for text, rule in patterns if rule.match(policy.id) or rule.match(policy.name)), ""):
                self.estate.live[key] = replace(policy, vendor=f"{EXCLUDED} {text}")
            elif policy.vendor and key in self._known_unmanaged:
                # Anyone can write a vendor's mark, so one that is added later ends no drift.
                self.estate.live[key] = replace(policy, vendor="")

    def _place(self, result: Result, results: list[Result], skipped: list[Skipped]) -> None:
        if result.declared and result.declared.state in self._locked and result.status.is_real:
            result.notes.append(STATE_LOCKED)
        is_new_unmanaged = not result.declared and result.key not in self._known_unmanaged
        if is_new_unmanaged and (reason := self._why_wait(result)):
            skipped.append(Skipped(reason, result.policy.id, key=result.key))
        else:
            results.append(result)

    def _why_wait(self, unmanaged: Result) -> str | None:
        """An object is unmanaged only if no state holds it, and a state that was not read might."""
        unread, never_read, applying = self._doubts
        if unread:
            doubt = f"{listing(unread)} could not be read, and may hold it"
            # A hole is too dear to keep quiet about for as long as a state stays broken.
            if never_read or unmanaged.severity is not Severity.HIGH:
                return f"In no state that was read, but {doubt}"
            unmanaged.notes.append(f"It was in no state when they were last read, but {doubt} now")
        if applying and self.now - self._held_before < MAX_HOLD:
            self.holding_since = self._held_before
            self._held.add(unmanaged.key)
            return HELD
        return None

    def _why_unread(self, policy: PolicyObject) -> str | None:
        system = SYSTEMS.of(policy)
        scopes = system.listed_in(policy, self.estate.facts)
        return self._coverage.why_unread(policy, scopes) or system.doubt(policy, self.estate)

    def _origin_of(self, result: Result) -> Origin:
        policy, state = result.policy, result.declared.state if result.declared else ""
        scopes = SYSTEMS.of(policy).listed_in(policy, self.estate.facts)
        connection = next((one for one, read in self._coverages if not read.why_unread(policy, scopes)), None)
        is_new = state in self._new_states if state else bool(self._new_states)
        return Origin(connection, is_new or bool(connection and not connection.first_read_at), state in self._locked)


def _doubts(survey: Survey) -> tuple[list[str], bool, bool]:
    """The unread states, whether any of them has never been read, and whether an apply may be under way."""
    # A state that has vanished holds nothing new.
    states = [read for backend, read in survey.states if read.fault and not (read.vanished or backend.fault)]
    backends = [backend.connection for backend in survey.backends if backend.fault]
    unread = [*(connection.label for connection in backends), *(f"state {read.row.label}" for read in states)]
    never_read = any(not connection.first_read_at for connection in backends) or any(
        not read.row.digest for read in states
    )
    applying = any(read.held for _, read in survey.states) or any(backend.grew for backend in survey.backends)
    return unread, never_read, applying
