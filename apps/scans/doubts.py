"""An object is unmanaged only if no state holds it, and a state that is unread or being written might."""

from datetime import datetime

from apps.scans.states import MAX_HOLD
from apps.scans.survey import Survey
from driftboard.core.verdicts import Result, Severity
from driftboard.core.wording import listing

HELD = "An apply may be under way, so it waits for the next try"


class Doubts:
    def __init__(self, survey: Survey, now: datetime, holding_since: datetime | None) -> None:
        """`holding_since` is that of the scan before."""
        self.holding_since = holding_since or now
        self.held: set[str] = set()  # keys of objects that wait for an apply to end
        backends = [backend.connection for backend in survey.backends if backend.fault]
        # A state that has vanished holds nothing new.
        states = [read.row for backend, read in survey.states if read.fault and not (read.vanished or backend.fault)]
        self._unread = [*(backend.label for backend in backends), *(f"state {state.label}" for state in states)]
        self._read_before = all(backend.first_read_at for backend in backends) and all(state.digest for state in states)
        applying = any(read.held for _, read in survey.states) or any(backend.grew for backend in survey.backends)
        self._holding = applying and now - self.holding_since < MAX_HOLD

    def why_wait(self, unmanaged: Result) -> str | None:
        """Of an object that was not unmanaged before. If it is reported in spite of a doubt, it gets a note."""
        if self._unread:
            doubt = f"{listing(self._unread)} could not be read, and may hold it"
            # A hole is too dear to keep quiet about for as long as a state stays broken.
            if not (self._read_before and unmanaged.severity is Severity.HIGH):
                return f"In no state that was read, but {doubt}"
            unmanaged.notes.append(f"It was in no state when they were last read, but {doubt} now")
        if self._holding:
            self.held.add(unmanaged.key)
            return HELD
        return None
