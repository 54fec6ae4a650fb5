import pytest

from tests.support.tenants import definition


@pytest.fixture
def settled(acme):
    """One guardrail, on which the state and the cloud agree."""
    acme.apply(definition())
    acme.scan()
    return acme
