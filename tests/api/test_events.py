import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.drifts import triage
from apps.scans import schedule
from apps.scans.running import run_scan
from tests.support.api import problem
from tests.support.tenants import definition


class Poller:
    def __init__(self, api):
        self.api, self.address, self.seen = api, "events?limit=2", []

    def catch_up(self):
        while True:
            page = self.api.get(self.address)
            self.seen += page["results"]
            self.address = page["resume"]
            if not page["next"]:
                return


def test_an_event_says_what_happened_to_which_drift(api, acme, drift):
    (event,) = api.every("events")
    expected = {"number": 1, "kind": "opened", "drift_id": drift.pk, "severity": "high", "cloud_id": definition()["id"]}
    assert {name: event[name] for name in expected} == expected
    assert event["scan_id"] == acme.tenant.scans.latest("pk").pk


def test_next_and_resume_lead_to_the_same_events(api, acme):
    acme.cloud(*(definition(f"stray-{number}") for number in range(5)))
    acme.scan()
    first = api.get("events?after=1&limit=2")
    assert [event["number"] for event in first["results"]] == [2, 3]
    for address in (first["next"], first["resume"]):
        assert [event["number"] for event in api.every(address)] == [4, 5]


def test_an_empty_page_keeps_the_place(api, drift):
    resume = api.get("events")["resume"]
    assert api.get(resume) == {"results": [], "next": None, "resume": resume}


def test_a_place_beyond_the_last_event_is_refused_and_not_waited_for(api, drift):
    assert "number 1" in problem(api.send("GET", "events?after=2"), 400)


def test_a_scan_that_started_first_and_commits_last_is_not_missed(api, acme, drift):
    poller, started = Poller(api), drift.opened_at
    acme.cloud(definition(effect="disabled"))
    overtaken = schedule.queued_scan(acme.tenant)
    schedule.cancel(overtaken, "test")
    acme.scan()
    poller.catch_up()

    def meanwhile(step):
        if step == "Recording":
            triage.comment(drift, "sam", "Written while the scan ran")
            poller.catch_up()

    # The older scan runs after the newer, and on a worker whose clock is behind.
    acme.cloud(definition())
    acme.tenant.scans.filter(pk=overtaken.pk).update(status="queued")
    run_scan(overtaken, meanwhile, clock=lambda: started)
    poller.catch_up()
    _, changed, commented, resolved = poller.seen
    assert [event["kind"] for event in poller.seen] == ["opened", "changed", "commented", "resolved"]
    assert resolved["scan_id"] < changed["scan_id"]
    assert resolved["at"] < commented["at"]


@pytest.mark.django_db(transaction=True)
def test_a_poller_beside_racing_writers_sees_each_event_once(api, acme, drift):
    poller, together = Poller(api), threading.Barrier(3)

    def write(work):
        together.wait()
        try:
            for number in range(6):
                work(number)
        finally:
            connection.close()

    def scan(number):
        acme.cloud(definition(effect="audit" if number % 2 else "deny"))
        acme.scan()

    def comment(number):
        triage.comment(acme.drift(), "sam", str(number))

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, work) for work in (scan, comment, comment)]
        while not all(writer.done() for writer in writers):
            poller.catch_up()
            threading.Event().wait(0.02)
    assert [writer.result() for writer in writers] == [None] * 3
    poller.catch_up()
    assert [event["number"] for event in poller.seen] == list(range(1, 20))
