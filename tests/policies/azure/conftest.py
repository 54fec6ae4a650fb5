import pytest


@pytest.fixture(autouse=True)
def _nothing_fails_safe(monkeypatch):
    """The core forgives a rule, judge or adviser that raises. On valid policies none may."""
    for module in ("judge", "normalise", "results"):
        monkeypatch.setattr(f"driftboard.core.{module}.MALFORMED", ())
