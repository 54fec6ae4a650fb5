from urllib.parse import parse_qs

import pytest

from driftboard.collectors.base import ReadError
from tests.support.fake_cloud.readings import ids, ids_of, why_unread
from tests.support.fake_cloud.samples import dlp_policy, unblockable

FIRST, SECOND = dlp_policy(1), dlp_policy(2)
GUID = FIRST["policyDefinition"]["name"]


@pytest.fixture(autouse=True)
def estate(cloud):
    cloud.put(FIRST, SECOND, unblockable("newcomer"))


@pytest.mark.parametrize(
    "fault", [{"status": 404}, {"status": 500}, {"body": SECOND}, {"body": {"policyDefinition": {"name": GUID}}}]
)
def test_a_policy_that_cannot_be_read_is_a_gap_of_its_own(cloud, read, fault):
    cloud.fail(**fault, path=GUID)
    reading = read("power-platform")
    assert ids(reading) == ids_of(SECOND)
    assert why_unread(reading, FIRST).startswith(f"data policy {GUID}")
    assert why_unread(reading, dlp_policy(3)) is None


def test_the_tenants_unblockable_connectors_are_context_and_their_loss_is_no_gap(cloud, read):
    assert any("shared_newcomer" in key for key in read("power-platform").live.facts)
    cloud.fail(500, path="unblockable")
    reading = read("power-platform")
    assert (ids(reading), reading.gaps) == (ids_of(FIRST, SECOND), [])


def test_a_denial_names_the_registration(cloud, read):
    cloud.fail(403)
    with pytest.raises(ReadError, match="New-PowerAppManagementApp"):
        read("power-platform")


@pytest.mark.parametrize(
    ("changes", "scope"),
    [
        ({}, "https://service.powerapps.com/.default"),
        ({"cloud": "dod"}, "https://service.apps.appsplatform.us/.default"),
        ({"token_scope": "https://gov.service.powerapps.us//.default"}, "https://gov.service.powerapps.us//.default"),
    ],
)
def test_the_token_is_asked_for_the_clouds_own_audience(cloud, read, changes, scope):
    read("power-platform", **changes)
    [sign_in] = [request for request in cloud.requests if request.method == "POST"]
    assert parse_qs(sign_in.body.decode())["scope"] == [scope]
