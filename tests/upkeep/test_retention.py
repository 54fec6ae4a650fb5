from datetime import timedelta

import pytest

from apps.drifts.models import Document, Drift, Event, Policy, Version
from apps.upkeep.tasks import prune
from tests.support.fake_cloud.samples import exemption
from tests.support.tenants import definition


def days_ago(days):
    return -timedelta(days=days)


def rows():
    return {model: list(model.objects.values()) for model in (Document, Drift, Event, Policy, Version)}


@pytest.fixture
def old(acme):
    """Two years ago, one definition was loosened and stayed so, another was mended, and an exemption came and went."""
    acme.apply(definition("stays"), definition("mended"))
    acme.scan(days_ago(800))
    acme.cloud(definition("stays", "audit"), definition("mended", "audit"), exemption("passing"))
    acme.scan(days_ago(790))
    acme.cloud(definition("stays", "disabled"), definition("mended"))
    acme.scan(days_ago(780))
    acme.scan()
    return acme


def test_an_open_drift_keeps_its_whole_story_and_the_rest_goes(old):
    prune()
    drift = Drift.objects.get()
    assert (drift.policy.name, old.events()) == ("stays", ["opened", "changed"])
    assert drift.policy.versions.count() == 3
    assert all(event.detail.content["changes"] for event in drift.events.all())
    assert set(Policy.objects.values_list("name", flat=True)) == {"stays", "mended"}
    assert Version.objects.get(policy__name="mended").document == Policy.objects.get(name="mended").live
    assert not Document.objects.filter(body__contains="passing")
    assert (old.tenant.scans.count(), old.tenant.days.count()) == (1, 1)


def test_a_scan_after_pruning_finds_nothing_new(old):
    prune()
    before = rows()
    old.scan()
    prune()
    assert rows() == before


@pytest.mark.parametrize("days", [0, 1000])
def test_nothing_within_the_period_goes_and_0_keeps_everything(old, settings, days):
    settings.RETENTION = timedelta(days=days)
    before = rows()
    prune()
    after = rows()
    assert {model: after[model] for model in (Drift, Event, Policy, Version)}.items() <= before.items()
    assert old.tenant.scans.count() == 4


def test_a_drift_resolved_within_the_period_keeps_its_beginning(old):
    old.cloud(definition("stays"), definition("mended"))
    old.scan()
    prune()
    assert old.events() == ["opened", "changed", "resolved"]
