from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from apps.alerts.models import Channel
from apps.alerts.sending import deliver_for
from apps.connections.secrets import encrypted
from tests.alerts.services import SIGNING_KEY, Mailbox, Receiver
from tests.support.tenants import definition


class Desk:
    """A tenant whose one policy has been read once, on a clock that the test can move."""

    def __init__(self, acme, start):
        self.acme, self.start, self.ahead = acme, start, timedelta(0)
        acme.apply(definition())
        acme.scan()

    def channel(self, kind, secrets=None, **values):
        secrets = {name: encrypted(secret) for name, secret in (secrets or {}).items()}
        fields = {"name": f"{kind} {Channel.objects.count()}", "kind": kind, "values": values, "secrets": secrets}
        return Channel.objects.create(tenant=self.acme.tenant, by_operator=True, **fields)

    def hook(self, kind="webhook", **values):
        receiver = self.start(Receiver())
        secrets = {"url": f"{receiver.url}/made-up-path"} | ({"secret": SIGNING_KEY} if kind == "webhook" else {})
        receiver.channel = self.channel(kind, secrets, **values)
        return receiver

    def deliver(self):
        deliver_for(self.acme.tenant)

    def scan(self, *live):
        if live:
            self.acme.cloud(*live)
        self.acme.scan()
        self.deliver()

    def set_effect(self, *effects):
        for effect in effects:
            self.scan(definition(effect=effect))

    def first_read(self, *others):
        """The sources are new, and hold a policy that was loosened before they were connected."""
        self.acme.tenant.connections.update(first_read_at=None)
        self.acme.state(definition(), definition("old"))
        self.scan(definition(), definition("old", "audit"), *others)

    def wait(self, **span):
        self.ahead += timedelta(**span)
        self.deliver()


@pytest.fixture
def desk(acme, start, monkeypatch):
    cache.clear()
    desk, now = Desk(acme, start), timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + desk.ahead)
    return desk


@pytest.fixture
def mailbox(start, settings):
    mailbox = start(Mailbox())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
    return mailbox
