import pytest

from tests.support.browser import browse, chromium  # noqa: F401
from tests.support.tenants import definition, member


@pytest.fixture
def operator(acme, client):
    user = member(acme.tenant, "operator", "olive")
    client.force_login(user)
    return user


@pytest.fixture
def drifted(acme):
    """One change on three objects, a reworded description, and noise."""
    names = ["alpha", "beta", "gamma"]
    acme.apply(*map(definition, names), definition("worded"), definition("stamped"))
    acme.scan()
    acme.cloud(
        *(definition(name, "audit") for name in names),
        definition("worded", description="<script>alert(1)</script>"),
        definition("stamped", metadata={"createdBy": "someone"}),
    )
    acme.scan()
    return acme
