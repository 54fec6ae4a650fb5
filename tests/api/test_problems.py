import pytest

from apps.api import tenants
from tests.support.api import problem


@pytest.mark.parametrize("path", ["/api/v1/", "/api/v1/nothing", "drifts/abc", "drifts/" + "9" * 30, "a%0Ab", "%00"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_unknown_path_is_a_problem(api, method, path):
    assert problem(api.send(method, path), 405 if method == "POST" and path.endswith("9") else 404)


@pytest.mark.parametrize(("path", "allowed"), [("scans", {"GET", "POST"}), ("/api/v1/schema", {"GET", "HEAD"})])
def test_a_wrong_method_is_told_the_right_ones(api, path, allowed):
    response = api.send("DELETE", path)
    problem(response, 405)
    assert set(response["Allow"].split(", ")) == allowed


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"text": ', 400, "cut short"),
        (b"text=hello", 400, "not valid JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "deep"),
        (b"", 422, "body"),
        (b"null", 422, "body"),
        (b"[]", 422, "body"),
        ({}, 422, "text"),
        ({"text": " "}, 422, "text"),
        ({"text": 5}, 422, "text"),
        ({"text": "a\0b"}, 422, "text"),
        ({"text": "\ud800"}, 422, "text"),
        ({"text": "a" * 10_001}, 422, "10000"),
        ({"text": "Seen", "txet": 1}, 422, "txet"),
        ({"text": "Seen", "\ud800": 1}, 422, ""),
        ({"text": "a" * 3 * 2**20}, 413, "2,621,440 bytes"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_body_is_named_and_changes_nothing(api, acme, drift, body, status, words):
    assert words in problem(api.send("POST", f"drifts/{drift.pk}/comments", body), status)
    assert acme.events() == ["opened"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it_is_read(api, drift, encoding):
    api.call("POST", f"drifts/{drift.pk}/comments", '{"text": "Größe"}\r\n'.encode(encoding))
    assert api.every("events")[-1]["text"] == "Größe"


@pytest.mark.parametrize(
    "query",
    [
        "sevrity=high",
        "severity=urgent",
        "severity=",
        "q=%20",
        "q=a%00",
        "status=open",
        "status=semantic&status=missing",
        "since=yesterday",
        "until=9999-12-31T23:59:59-23:00",
        "limit=0",
        "limit=501",
        "cursor=abc",
        "cursor=%C3%A9",
    ],
)
def test_a_bad_parameter_is_named_and_never_gives_an_unfiltered_list(api, query):
    response = api.send("GET", f"drifts?{query}")
    name = query.partition("=")[0]
    assert problem(response, 400).startswith(name)
    assert [fault["name"] for fault in response.json()["errors"]] == [name]


def test_a_bad_choice_is_told_the_good_ones(api):
    assert problem(api.send("GET", "drifts?severity=urgent"), 400) == "severity: 'urgent' is none of high, medium, low."


def test_a_flood_of_parameters_is_a_problem(api):
    problem(api.send("GET", "drifts?" + "a=1&" * 2000), 400)


def test_an_error_of_our_own_is_logged_and_not_shown(api, monkeypatch, caplog):
    monkeypatch.setattr(tenants, "_shown", lambda *_: {}["markersecret"])
    assert "markersecret" not in problem(api.send("GET", api.root), 500)
    assert "KeyError" in caplog.text
