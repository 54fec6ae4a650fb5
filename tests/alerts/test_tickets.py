from datetime import timedelta

import pytest
from django.utils import timezone

from apps.alerts.actions import resend, send_test
from apps.alerts.models import Delivery
from apps.connections.secrets import encrypted
from apps.drifts import triage
from tests.alerts.services import PASSWORD, Jira, ServiceNow
from tests.support.tenants import definition


@pytest.fixture(params=[Jira, ServiceNow])
def system(request, desk):
    system = desk.start(request.param())
    system.channel = desk.channel(system.kind, system.secrets, **system.values)
    return system


def test_one_ticket_follows_a_drift_through_its_life(desk, system):
    desk.set_effect("audit", "audit")
    assert desk.acme.drift().ticket_key in ("OPS-1", "INC1")
    assert desk.acme.drift().ticket_url.startswith(system.url)
    desk.set_effect("disabled")
    assert "has changed" in str(system.tickets["1"]["comments"])
    desk.set_effect("deny")
    assert system.states == ["closed"]
    desk.set_effect("audit")
    assert (system.states, len(system.tickets["1"]["comments"])) == (["open"], 3)


def test_lesser_drift_first_reads_and_unread_sources_open_no_ticket(desk, system):
    desk.scan(definition(), definition("extra"))
    desk.first_read()
    assert desk.acme.drift("old").get_severity_display() == "high"
    (desk.acme.folder / "live.json").write_text("{")
    desk.scan()
    assert not system.requests


@pytest.mark.parametrize("fate", ["final", "deleted"])
def test_a_drift_that_returns_to_a_ticket_that_is_gone_for_good_gets_a_new_one(desk, system, fate):
    desk.set_effect("audit", "deny")
    system.tickets["1"]["state"] = "final"
    if fate == "deleted":
        system.tickets.clear()
    desk.set_effect("audit")
    assert system.tickets["2"]["state"] == "open"
    assert desk.acme.drift().ticket_key in ("OPS-2", "INC2")


def test_a_lost_reply_makes_no_second_ticket_though_the_search_lags(desk, system):
    system.lose_reply_to, system.search_lags = lambda request: request.method == "POST", True
    desk.set_effect("audit")
    desk.wait(seconds=10)
    system.search_lags = False
    desk.wait(seconds=30)
    assert (system.made, Delivery.objects.get().status) == (1, "sent")
    assert desk.acme.drift().ticket_key in ("OPS-1", "INC1")


def test_a_ticket_whose_reply_was_lost_is_closed_if_the_drift_ends_meanwhile(desk, system):
    system.lose_reply_to = lambda request: request.method == "POST"
    desk.set_effect("audit", "deny")
    desk.wait(minutes=1)
    assert (system.states, len(system.tickets["1"]["comments"])) == (["closed"], 1)


def test_a_creation_that_never_happened_is_repeated_once_the_search_can_be_believed(desk, system):
    system.replies = [(503, {})]
    desk.set_effect("audit")
    desk.wait(minutes=6)
    assert system.states == ["open"]


def test_neither_a_lost_reply_nor_resend_repeats_a_comment(desk, system):
    desk.set_effect("audit")
    system.lose_reply_to = lambda request: request.method != "GET"
    desk.set_effect("disabled")
    desk.wait(minutes=1)
    resend(Delivery.objects.earliest("pk"), "ann")
    desk.wait(minutes=1)
    assert (system.made, len(system.tickets["1"]["comments"])) == (1, 1)


def test_an_expired_credential_is_not_taken_for_a_deleted_ticket(desk, system):
    desk.set_effect("audit")
    system.password = "another"
    desk.set_effect("disabled")
    system.password = PASSWORD
    desk.set_effect("deny")
    assert system.states == ["closed"]


def test_someones_ticket_gets_no_second(desk, system):
    desk.scan(definition(description="Other words"))
    triage.link_ticket(desk.acme.drift(), "ann", "SEC-7", "https://tickets.example.com/7")
    desk.set_effect("audit", "deny")
    assert (system.made, desk.acme.drift().ticket_key) == (0, "SEC-7")


def test_an_accepted_drifts_ticket_is_closed_when_it_is_resolved(desk, system):
    desk.set_effect("audit")
    triage.accept(desk.acme.drift(), "ann", "A trial", timezone.now() + timedelta(days=1))
    desk.set_effect("deny")
    assert system.states == ["closed"]


def test_closing_a_ticket_resolves_nothing(desk, system):
    desk.set_effect("audit")
    system.tickets["1"]["state"] = "closed"
    desk.scan()
    assert not desk.acme.drift().resolved_at


def test_a_test_tries_the_credential_and_opens_no_ticket(system):
    send_test(system.channel)
    assert system.channel.last_ok
    system.password = "another"
    send_test(system.channel)
    assert (system.channel.last_ok, system.made) == (False, 0)


def test_a_field_that_jira_requires_is_named_and_can_be_given(desk):
    jira = desk.start(Jira())
    jira.required, channel = ["priority"], desk.channel("jira", jira.secrets, **jira.values)
    desk.set_effect("audit")
    assert "priority" in Delivery.objects.get().error
    channel.values["fields"] = ['priority={"name": "High"}']
    channel.save()
    resend(Delivery.objects.get(), "ann")
    desk.wait(seconds=1)
    assert jira.tickets["1"]["fields"]["priority"] == {"name": "High"}


def test_a_search_with_an_expired_credential_is_not_believed(desk, system):
    system.lose_reply_to = lambda request: request.method == "POST"
    desk.set_effect("audit")
    system.password = "another"
    desk.wait(minutes=6)
    system.password = PASSWORD
    resend(Delivery.objects.get(), "ann")
    desk.wait(seconds=1)
    assert (system.made, Delivery.objects.get().status) == (1, "sent")


def move(channel, address):
    channel.secrets["url"] = encrypted(address)
    channel.save()


@pytest.mark.parametrize(("effect", "states"), [("deny", ["open"]), ("disabled", ["open", "open"])])
def test_a_channel_that_moves_to_another_site_leaves_its_ticket_of_the_same_id_alone(desk, system, effect, states):
    desk.set_effect("audit")
    other = desk.start(type(system)())
    strangers = other.tickets[other.add({"labels": []})]
    move(system.channel, other.url)
    desk.set_effect(effect)
    assert (other.states, strangers["comments"]) == (states, [])


def test_a_site_that_is_renamed_keeps_its_tickets(desk, system):
    desk.set_effect("audit")
    renamed = desk.start(type(system)())
    renamed.tickets = system.tickets
    move(system.channel, renamed.url)
    desk.set_effect("deny")
    assert renamed.states == ["closed"]
    assert desk.acme.drift().ticket_url.startswith(renamed.url)


def test_a_scoped_token_calls_the_gateway_and_links_to_the_site(desk):
    jira = desk.start(Jira())
    desk.channel("jira", jira.secrets | {"url": f"{jira.url}{jira.SCOPED}/"}, **jira.values)
    desk.set_effect("audit", "deny")
    assert all(request.path.startswith(f"{jira.SCOPED}/rest/api/3/") for request in jira.requests)
    assert (desk.acme.drift().ticket_url, jira.states) == (f"{jira.SITE}/browse/OPS-1", ["closed"])


@pytest.mark.parametrize(("name", "taken"), [(None, ["31"]), ("ship", ["32"]), ("Archive", [])])
def test_jira_closes_by_the_named_transition_or_says_that_it_has_none(desk, name, taken):
    jira = desk.start(Jira())
    desk.channel("jira", jira.secrets, **jira.values, close_transition=name)
    desk.set_effect("audit", "deny")
    assert [one.json["transition"]["id"] for one in jira.requests if b"transition" in one.body] == taken
    assert ("close_transition" in Delivery.objects.latest("pk").error) == (not taken)


@pytest.mark.parametrize("written", ['labels=["security"]', "labels=security"])
def test_a_projects_own_labels_are_kept_beside_the_mark(desk, written):
    jira = desk.start(Jira())
    desk.channel("jira", jira.secrets, **jira.values, fields=[written])
    desk.set_effect("audit")
    assert {"security", "driftboard"} < set(jira.tickets["1"]["fields"]["labels"])
