import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.drifts import triage
from apps.drifts.models import Document, Drift, Policy, Severity, Version
from tests.support.cases import state_of
from tests.support.fake_cloud.samples import assignment, exemption
from tests.support.tenants import definition, member, resource_of

STAMPS = {"updatedBy": "someone", "updatedOn": "2026-01-01T00:00:00Z"}
DENY, AUDIT, DISABLED = definition(), definition(effect="audit"), definition(effect="disabled")


@pytest.fixture
def loosened(settled):
    settled.cloud(AUDIT)
    settled.scan()
    return settled


def test_a_quiet_first_scan_has_no_events(settled):
    assert settled.events() == []
    assert settled.tenant.is_fresh
    assert settled.tenant.scans.get().counts == {"in_sync": 1}


def test_one_row_lives_through_opening_changing_resolving_and_reopening(loosened):
    first = loosened.drift()
    assert (first.headline, first.severity) == ("Effect went from Deny to Audit", Severity.HIGH)
    assert (first.state, first.address) == ("platform/main/terraform.tfstate", "azurerm_policy_definition.regions")
    for live in (AUDIT, DISABLED, DENY):
        loosened.cloud(live)
        loosened.scan()
    assert loosened.drift().resolution == "fixed"
    loosened.cloud(AUDIT)
    loosened.scan()
    again = loosened.drift()
    assert loosened.events() == ["opened", "changed", "resolved", "reopened"]
    assert (again.pk, again.first_seen_at, again.times_reopened) == (first.pk, first.first_seen_at, 1)
    assert list(loosened.tenant.events.order_by("pk").values_list("number", flat=True)) == [1, 2, 3, 4]


def test_noise_is_kept_and_explained_but_is_no_event(settled):
    settled.cloud(definition(metadata=STAMPS))
    settled.scan()
    noise = Drift.objects.open().get()
    assert (noise.is_real, noise.status) == (False, "cosmetic")
    assert "azure/metadata-stamps" in noise.rules
    settled.cloud(DENY)
    settled.scan()
    assert not Drift.objects.open()
    assert settled.events() == []


def test_noise_on_top_of_a_drift_does_not_change_it(loosened):
    loosened.cloud(definition(effect="audit", metadata=STAMPS))
    loosened.scan()
    assert loosened.events() == ["opened"]
    assert "azure/metadata-stamps" in loosened.drift().rules


def test_an_undone_edit_is_resolved_though_it_leaves_stamps(loosened):
    loosened.cloud(definition(metadata=STAMPS))
    loosened.scan()
    assert loosened.drift().resolution == "fixed"
    assert Drift.objects.open().get().status == "cosmetic"


def test_missing_and_unmanaged_open_and_resolve(acme):
    acme.state(assignment("tags"))
    acme.cloud(exemption("by-hand"))
    acme.scan()
    assert {(drift.status, drift.severity) for drift in Drift.objects.all()} == {("missing", 1), ("unmanaged", 1)}
    acme.cloud(assignment("tags"))
    acme.scan()
    assert [drift.resolution for drift in Drift.objects.all()] == ["fixed", "fixed"]


def test_an_edit_of_an_unmanaged_object_is_a_change_and_a_loosening_is_high(settled):
    settled.cloud(DENY, assignment("by-hand"))
    settled.scan()
    assert settled.drift().severity == Severity.MEDIUM
    settled.cloud(DENY, assignment("by-hand", metadata=STAMPS))
    settled.scan()
    settled.cloud(DENY, assignment("by-hand", enforcementMode="DoNotEnforce"))
    settled.scan()
    assert settled.events() == ["opened", "changed"]
    assert (settled.drift().status, settled.drift().severity) == ("unmanaged", Severity.HIGH)


def test_only_the_first_read_is_marked_as_such(acme):
    acme.state(DENY)
    acme.cloud(AUDIT)
    acme.scan()
    acme.cloud(AUDIT, exemption("by-hand"))
    acme.scan()
    assert list(acme.tenant.events.order_by("number").values_list("first_read", flat=True)) == [True, False]


def test_each_distinct_content_is_one_document_and_each_move_a_version(loosened):
    loosened.cloud(DENY)
    loosened.scan()
    documents = list(Version.objects.order_by("pk").values_list("document", flat=True))
    assert documents[0] == documents[2] != documents[1]


def writes_of_an_idle_scan(tenant, size):
    objects = [definition(f"d{number}") for number in range(size)]
    tenant.state(*objects)
    noisy = [definition(f"d{number}", metadata=STAMPS) for number in range(0, size, 2)]
    tenant.cloud(definition("d1", effect="audit"), *noisy, *objects[3::2], exemption("by-hand"))
    tenant.scan()
    documents = Document.objects.count()
    with CaptureQueriesContext(connection) as queries:
        tenant.scan()
    assert Document.objects.count() == documents
    return [query["sql"].split(" (")[0][:30] for query in queries if query["sql"].startswith(("INSERT", "UPDATE"))]


def test_a_scan_that_finds_nothing_new_writes_little(acme):
    few, many = writes_of_an_idle_scan(acme, 4), writes_of_an_idle_scan(acme, 60)
    assert few == many
    assert not [write for write in many if "drifts_drift" in write or "drifts_policy" in write or "state" in write]


def test_an_acceptance_outlasts_noise_and_lapses_when_the_difference_moves(loosened):
    triage.accept(loosened.drift(), "lead", "Migration", timezone.now() + timedelta(days=3))
    loosened.cloud(definition(effect="audit", metadata=STAMPS))
    loosened.scan()
    assert not Drift.objects.needing_a_person()
    loosened.cloud(DISABLED)
    loosened.scan()
    assert Drift.objects.needing_a_person().count() == 1
    assert loosened.events() == ["opened", "accepted", "lapsed", "changed"]
    assert not loosened.tenant.events.get(kind="changed").while_accepted


def test_an_acceptance_lapses_once_when_it_expires(loosened):
    triage.accept(loosened.drift(), "lead", "Migration", timezone.now() + timedelta(days=3))
    Drift.objects.update(accepted_until=timezone.now())
    triage.lapse_expired()
    triage.lapse_expired()
    assert loosened.events() == ["opened", "accepted", "lapsed"]


def test_what_has_changed_since_a_person_looked_cannot_be_accepted(loosened):
    seen = loosened.drift()
    loosened.cloud(DISABLED)
    loosened.scan()
    with pytest.raises(triage.TriageError, match="changed since"):
        triage.accept(seen, "lead", "Fine", timezone.now() + timedelta(days=1), seen.fingerprint)


def test_a_drift_goes_only_to_a_member(loosened):
    with pytest.raises(triage.TriageError, match="no member"):
        triage.assign(loosened.drift(), "lead", member(None, "outsider"))


def test_a_pattern_leaves_unmanaged_objects_out_but_never_declared_ones(loosened):
    loosened.cloud(AUDIT, exemption("sandbox-1"))
    loosened.scan()
    loosened.tenant.exclude = ["*/SANDBOX-*", "regions"]
    loosened.tenant.save()
    loosened.scan()
    assert loosened.drift("sandbox-1").resolution == "excluded"
    assert not loosened.drift("regions").resolved_at


def test_a_vendors_mark_hides_a_new_object_but_ends_no_drift(settled):
    mark = {"assignedBy": "Security Center"}
    settled.cloud(DENY, assignment("by-hand"), assignment("defender", metadata=mark))
    settled.scan()
    settled.cloud(DENY, assignment("by-hand", metadata=mark), assignment("defender", metadata=mark))
    settled.scan()
    assert not settled.drift().resolved_at
    assert Policy.objects.get(name="defender").vendor


def test_two_states_that_claim_one_object_are_reported_and_the_worse_counts(settled):
    settled.state(AUDIT, name="other")
    settled.scan()
    (claimed,) = settled.tenant.scans.latest("pk").coverage.content["claimed_twice"]
    assert len(claimed["claims"]) == 2
    assert settled.drift().state == "platform/other/terraform.tfstate"


def test_text_that_no_database_takes_is_recorded(settled):
    settled.cloud(definition(displayName="a\0b\ud800\nc"))
    settled.scan()
    assert settled.drift().policy.name == "a b  c"
    assert "a\0b\ud800\nc" in str(settled.drift().live.content).encode().decode("unicode_escape")


def test_what_a_new_state_says_of_known_objects_is_its_first_read_too(settled):
    settled.cloud(DENY, definition("other", effect="audit"), exemption("hole"))
    settled.scan()
    path = settled.folder / "second.tfstate"
    path.write_text(json.dumps(state_of(resource_of(definition("other")), resource_of(exemption("hole")))))
    settled.connect("state", "second", "local", {"path": str(path)})
    settled.scan()
    later = settled.tenant.events.filter(number__gt=2)
    assert set(later.values_list("kind", "first_read")) == {("changed", True), ("adopted", True)}
