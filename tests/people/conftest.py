import json
import logging
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from apps.drifts import triage
from driftboard.logs import JsonFormatter
from tests.support.browser import browse, chromium  # noqa: F401
from tests.support.tenants import definition, member


@pytest.fixture(autouse=True)
def _no_attempts_counted_yet():
    cache.clear()


@pytest.fixture
def logged(caplog, monkeypatch):
    """Gives the lines about signing in so far, as the server writes them."""
    caplog.set_level(logging.INFO, "apps")
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines() if "apps.tenants.sign_in_log" in line]


@pytest.fixture
def admin(acme, client):
    user = member(acme.tenant, "admin", "ada")
    client.force_login(user)
    return user


@pytest.fixture
def history(acme):
    """Ten days ago three guardrails loosened. `fixed` came back in 6 hours and loosened again. A state was unread."""

    def scan(hours, loose):
        acme.cloud(*(definition(name, "audit" if name in loose else "deny") for name in names))
        acme.scan(timedelta(days=-10, hours=hours))

    names = ["fixed", "accepted", "adopted"]
    acme.apply(*map(definition, names))
    scan(-24, [])
    scan(0, names)
    scan(6, names[1:])
    acme.state_path().write_text("{")
    scan(48, names[1:])
    acme.state(definition("fixed"), definition("accepted"), definition("adopted", "audit"))
    scan(51, names[1:])
    scan(120, names)
    triage.accept(acme.drift("accepted"), "olive", '=1+1: Zürich, "east"', timezone.now() + timedelta(days=30))
    triage.confirm(acme.drift("adopted"), "ada")
    return acme
