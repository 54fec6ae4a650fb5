"""What a script sends whose author has not read the schema."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.api import Caller, problem
from tests.support.tenants import FileTenant, definition, member

PAGE = "https://tracker.example.com/7"


@pytest.mark.parametrize(
    ("route", "field"), [("comment", "text"), ("comment/", "body"), ("comments", "comment"), ("acknowledge", "note")]
)
def test_a_comment_is_kept_under_each_spelling(api, drift, route, field):
    api.call("POST", f"drifts/{drift.pk}/{route}", {field: "Seen"})
    assert [event["text"] for event in api.every("events?kind=commented")] == ["Seen"]


def test_the_other_spelling_of_a_route_is_guarded_alike(acme, drift):
    problem(Caller(acme.tenant, "viewer").send("POST", f"drifts/{drift.pk}/comment", {"text": "Seen"}), 403)


def test_two_spellings_at_once_are_refused(api, drift):
    assert "body" in problem(api.send("POST", f"drifts/{drift.pk}/comments", {"text": "a", "body": "b"}), 422)
    assert "once" in problem(api.send("GET", "drifts?limit=1&page_size=2"), 400)


def test_a_drift_is_assigned_and_accepted_under_other_names(api, acme, drift):
    member(acme.tenant, "viewer", "ann")
    api.call("POST", f"drifts/{drift.pk}/assign", {"user": "ann"})
    until = (timezone.now() + timedelta(days=7)).isoformat()
    api.call("POST", f"drifts/{drift.pk}/accept", {"reason": "A trial", "expires_at": until})
    assert [one["id"] for one in api.every("drifts?assignee=ann&stage=Accepted&severity=HIGH")] == [drift.pk]
    assert api.every("drifts?assignee=Ann") == []


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ({"system": "jira", "id": "10001", "key": "SEC-7", "url": PAGE}, "SEC-7"),
        ({"id": 9001, "number": 7, "url": PAGE}, "7"),
        ({"ticket_id": "SEC-7", "ticket_url": PAGE}, "SEC-7"),
    ],
)
def test_a_ticket_is_linked_as_its_tracker_describes_it(api, drift, body, key):
    assert api.call("PUT", f"drifts/{drift.pk}/ticket", body)["ticket"] == {"key": key, "url": PAGE}


def test_drifts_without_a_ticket_are_found_on_any_page(api, acme, drift):
    acme.cloud(definition(effect="audit"), definition("a"), definition("b"))
    acme.scan()
    api.call("PUT", f"drifts/{drift.pk}/ticket", {"url": PAGE})
    assert {one["name"] for one in api.every("drifts?has_ticket=False&page_size=1")} == {"a", "b"}
    assert [one["name"] for one in api.every("drifts?has_ticket=true&search=regions")] == ["regions"]


def test_a_filtered_feed_resumes_with_its_filter(api, acme, drift, tmp_path):
    empty = api.get(f"events?kind=resolved&drift_id={drift.pk}&since=2020-01-01")
    acme.cloud(definition(), definition("extra"))
    acme.scan()
    page = api.get(empty["resume"])
    assert (empty["results"], [event["kind"] for event in page["results"]]) == ([], ["resolved"])
    assert api.get(page["resume"])["results"] == api.every("events?since=2999-01-01") == []
    assert Caller(FileTenant(tmp_path, "other").tenant).every(f"events?drift={drift.pk}") == []
