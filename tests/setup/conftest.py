import pytest
from django.contrib.auth.models import User
from django.test import Client

from apps.tenants.models import Tenant
from driftboard.collectors.clouds import azure_built_ins
from tests.support.browser import browse, chromium  # noqa: F401
from tests.support.fake_cloud import FakeCloud
from tests.support.tenants import member


def signed_in(user):
    client = Client()
    client.force_login(user)
    client.user = user
    return client


@pytest.fixture
def tenant(db):
    return Tenant.objects.create(slug="new", name="Newco")


@pytest.fixture
def admin(tenant):
    return signed_in(member(tenant, "admin"))


@pytest.fixture
def site_operator(db):
    return signed_in(User.objects.create_superuser("root"))


@pytest.fixture
def in_acme(acme):
    return lambda role: signed_in(member(acme.tenant, role))


@pytest.fixture
def cloud(monkeypatch):
    monkeypatch.setattr(azure_built_ins, "_copies", {})
    with FakeCloud() as cloud:
        yield cloud
