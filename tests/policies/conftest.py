import pytest


@pytest.fixture
def damaged_input():
    """Ask for this in a test whose policies are not valid."""


@pytest.fixture(autouse=True)
def _nothing_fails_safe(request, monkeypatch):
    """The core forgives a rule, judge or adviser that raises. On valid policies none may."""
    if "damaged_input" not in request.fixturenames:
        for module in ("diff", "judge", "normalise", "results"):
            monkeypatch.setattr(f"driftboard.core.{module}.MALFORMED", ())
