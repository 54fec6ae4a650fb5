"""A small policy system, so that the core is tested apart from any cloud."""

import json

import pytest

from driftboard.core.documents import drop, edit, in_order
from driftboard.core.objects import PolicyObject, Skipped
from driftboard.core.system import Kind, Rule, System, Systems
from driftboard.core.verdicts import Impact, Reach, Verdict
from driftboard.policies import advice, hcl
from driftboard.policies.attributes import decoded, known, only_set
from driftboard.policies.registry import SYSTEMS
from tests.support.cases import state_of

STRICTNESS = ["off", "audit", "deny"]


def rule(name, apply):
    return Rule(f"toy/{name}", f"Toy {name}", "Why", "https://example.com", f"Mend {name}", apply, ({}, {}), ({}, {}))


def lift_remark(document, pair):
    """Carries a value to another place, in another spelling."""
    if "remark" not in document.get("settings", {}):
        return document
    return drop(document, ("settings", "remark")) | {"remark": document["settings"]["remark"].upper()}


def judge(difference, pair):
    if difference.path == ("effect",):
        is_looser = STRICTNESS.index(difference.live) < STRICTNESS.index(difference.declared)
        headline = f"Effect went from {difference.declared} to {difference.live}"
        return Verdict(Impact.LOOSENS if is_looser else Impact.TIGHTENS, headline)
    if difference.path == ("parent",):
        return Verdict(Impact.CHANGES, f"It now follows {pair.estate.find(difference.live).document['note']}")
    return Verdict(Impact.DESCRIPTIVE, f"The note is now {difference.live}") if difference.path == ("note",) else None


def advise(result, estate):
    if result.declared and result.declared.tainted:
        yield advice.untaint(result.declared)
    if result.status == "semantic":
        parent = estate.find(result.live.document.get("parent", ""))
        body = {"policy": hcl.Encoded(result.live.document), "about": parent and parent.document.get("note")}
        yield advice.adopt_in_code(result.declared, body)


def policy(cloud_id, document, vendor=""):
    scope = cloud_id.rpartition("/")[0]
    return PolicyObject("toy/gate", cloud_id, document, document.get("note", cloud_id), scope, vendor=vendor)


def read_resource(resource):
    values = resource.values
    if resource.type != "toy_gate":
        return [Skipped("Not covered: an unknown toy")]
    document = {key: value for key, value in values.items() if key not in ("id", "name")}
    cloud_id = known(values.get("id")) or known(values.get("name")) or ""
    return [policy(cloud_id, only_set(document | {"settings": decoded(values, "settings")}))]


def read_live(item):
    if "toyId" not in item:
        return None
    if item.get("unreadable"):
        return [Skipped("Could not be read: it is a broken toy", item["toyId"])]
    document = {key: value for key, value in item.items() if key not in ("toyId", "vendor")}
    return [policy(item["toyId"], document, item.get("vendor", ""))]


GATE = Kind(
    "toy/gate",
    "gate",
    [
        rule("effect-case", lambda document, pair: edit(document, ("effect",), str.lower)),
        rule("stamps", lambda document, pair: drop(document, ("stamp",))),
        rule("member-order", lambda document, pair: edit(document, ("members",), in_order)),
        rule("remark-place", lift_remark),
    ],
    judge,
    lambda policy, estate: Impact.LOOSENS if policy.document.get("effect") == "off" else Impact.TIGHTENS,
    advise,
    {("members",): lambda member: member["name"]},
    reach=lambda policy, estate: [Reach(policy.scope)],
)
TOY = System("toy", "Toys", [GATE], lambda name: name.startswith("toy_"), read_resource, read_live)
TOYS = Systems(TOY)


@pytest.fixture(autouse=True)
def with_toys(monkeypatch):
    """The command line knows the toy system too."""
    for name in ("by_name", "kinds"):
        monkeypatch.setattr(SYSTEMS, name, getattr(SYSTEMS, name) | getattr(TOYS, name))


def values(name="a", **attributes):
    if isinstance(attributes.get("settings"), dict):
        attributes["settings"] = json.dumps(attributes["settings"])
    return {"id": f"yard/{name}", "name": f"yard/{name}", "effect": "deny"} | attributes


def gate(name="a", instance=(), **attributes):
    """An argument for `state_of`."""
    return "toy_gate", name, values(name, **attributes), instance


def state(*names):
    return state_of(*map(gate, names))


def live(name="a", **document):
    return {"toyId": f"yard/{name}", "effect": "deny"} | document


def change(actions, before, after, name="a", entry=(), **more):
    identity = {"address": f"toy_gate.{name}", "mode": "managed", "type": "toy_gate", "name": name}
    return identity | dict(entry) | {"change": {"actions": actions.split(), "before": before, "after": after, **more}}


def shown(name="a", **attributes):
    return {"address": f"toy_gate.{name}", "mode": "managed", "type": "toy_gate", "values": values(name, **attributes)}


def plan(*changes, drift=(), prior=(), **more):
    lists = {"resource_changes": list(changes), "resource_drift": list(drift)}
    prior_state = {"values": {"root_module": {"resources": list(prior)}}}
    return {"format_version": "1.2", "planned_values": {}, "prior_state": prior_state, **only_set(lists), **more}


def sensitive(*paths):
    """The `instance` of a gate whose attributes at these paths are sensitive."""

    def step(key):
        return (
            {"type": "get_attr", "value": key} if isinstance(key, str) else {"type": "index", "value": {"value": key}}
        )

    return {"sensitive_attributes": [[step(key) for key in path] for path in paths]}
