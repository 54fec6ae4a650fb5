import json

import pytest

from driftboard.core.errors import InputError
from driftboard.policies.exports import read_export
from driftboard.policies.power_platform.live import read_live
from tests.policies.power_platform.builders import ID, SHARED, TYPE, attributes, plan, real_changes, reply, state
from tests.policies.power_platform.hcl_samples import EVERYTHING
from tests.support.cases import check, state_of

RULES, PATTERNS = "connectorConfigurationsDefinition", "customConnectorUrlPatternsDefinition"


def against(live, policy=EVERYTHING, **instance):
    return check({"state": state(attributes(**policy), **instance), "live": live})


def test_the_last_editor_and_time_come_from_the_live_policy():
    result = against(reply(**EVERYTHING)).only
    assert result["status"] == "in_sync"
    assert (result["edited_by"], result["edited_at"]) == ("Platform Admin", "2026-03-02T09:14:07.3120455Z")


def test_ids_pair_whatever_their_case():
    live = reply(**EVERYTHING)
    live["policyDefinition"]["name"] = ID.upper()
    assert against(live).only["status"] == "in_sync"


def test_the_documented_spelling_of_endpoint_is_read():
    live = reply(**EVERYTHING)
    for rule in live[RULES]["endpointConfigurations"][0]["endpointRules"]:
        rule["endpoint"] = rule.pop("endPoint")
    assert against(live).only["status"] == "in_sync"


def test_rules_are_unknown_in_a_bare_definition():
    result = against({"value": [reply(**EVERYTHING)["policyDefinition"]]}).only
    assert result["status"] == "in_sync"
    assert f"{RULES} and {PATTERNS}" in result["notes"][0]


def test_rules_added_to_a_bare_definition_are_compared():
    result = against(reply(**EVERYTHING)["policyDefinition"] | {PATTERNS: {"rules": []}}).only
    assert {change["path"].partition(".")[0] for change in result["changes"]} == {PATTERNS}


@pytest.mark.parametrize("nothing", [None, {}, {"StatusCode": 404, "StatusDescription": "Not Found"}])
def test_a_wrapped_export_without_rules_has_none(nothing):
    assert against(reply(**EVERYTHING) | {RULES: nothing}).only["impact"] == "loosens"
    assert against(reply() | {RULES: nothing, PATTERNS: nothing}, {}).only["status"] == "in_sync"


@pytest.mark.parametrize(("resources", "status"), [([], "in_sync"), ([{"id": "flow"}], "semantic")])
def test_an_unknown_part_counts_unless_it_is_empty(resources, status):
    assert against(reply() | {"exemptResourcesDefinition": {"exemptResources": resources}}, {}).only["status"] == status


@pytest.mark.parametrize(
    "holder",
    [
        lambda definition: definition,
        lambda definition: definition["environments"][0],
        lambda definition: definition["connectorGroups"][1],
        lambda definition: definition["connectorGroups"][1]["connectors"][0],
    ],
)
def test_an_unknown_property_survives_the_rearrangement(holder):
    live = reply(**EVERYTHING)
    holder(live["policyDefinition"])["neverHeardOf"] = True
    assert against(live).only["impact"] == "changes"


def with_groups(groups):
    return {"policyDefinition": reply()["policyDefinition"] | {"connectorGroups": groups}}


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (with_groups(None), "summary"),
        ({"policyDefinition": {"name": ID, "displayName": "Main", "environmentType": "AllEnvironments"}}, "summary"),
        ({"name": ID, "defaultConnectorsClassification": "General"}, "summary"),
        ({"connectorGroups": []}, "without `name`"),
        (with_groups(["@{classification=General; connectors=System.Object[]}"]), "-Depth 20"),
        (with_groups([{"classification": "General", "connectors": "  "}]), "-Depth 20"),
        ({"PolicyName": ID, "BusinessDataGroup": []}, "Get-AdminDlpPolicy"),
        (reply(**EVERYTHING)[RULES], "without the policy"),
        (reply(**EVERYTHING)[PATTERNS], "without the policy"),
        (reply() | {RULES: {"StatusCode": 403}}, "an error in place of the rules"),
    ],
)
def test_a_partial_export_is_refused_with_its_cause(item, message):
    with pytest.raises(InputError, match=message):
        read_live(item)


@pytest.mark.parametrize(
    ("item", "found"),
    [
        ({"id": "Http", "metadata": {"displayName": "HTTP"}}, []),
        ({"id": SHARED + "sql", "name": "shared_sql", "properties": {"tier": "Premium"}}, []),
        ({"id": "/subscriptions/1/providers/x/y", "name": "y", "metadata": {}, "policyDefinition": {"id": "z"}}, None),
        ({"name": "projects/1/policies/x", "rules": [{"enforce": True}, None]}, None),
    ],
)
def test_only_its_own_context_is_claimed(item, found):
    assert read_live(item) == found


def test_other_guardrails_are_not_covered_and_look_alikes_are_passed_over():
    guardrails = ["tenant_isolation_policy", "environment_group_rule_set", "advanced_connector_policy"]
    others = ["billing_policy", "billing_policy_environment", "enterprise_policy", "environment"]
    resources = [(f"powerplatform_{name}", "x", {"id": name}) for name in guardrails + others]
    run = check({"state": state_of((TYPE, "main", attributes()), *resources), "live": [reply()]})
    assert sorted(skipped["id"] for skipped in run.json["skipped"]) == sorted(guardrails)


def test_what_the_provider_computes_in_a_plan_is_no_change():
    after = attributes(business="sql")
    after["business_connectors"] = [{"id": SHARED + "sql", "action_rules": None, "endpoint_rules": None}]
    unknown = {"environments": True, "last_modified_by": True}
    unknown["business_connectors"] = [{"default_action_rule_behavior": True}]
    assert check({"plan": plan(attributes(business="sql"), after, unknown)}).only["status"] == "in_sync"


@pytest.mark.parametrize(
    "unknown",
    [
        *({name: True} for name in attributes() if name not in ("id", "last_modified_by", "timeouts")),
        {"environments": [True]},
        {"business_connectors": [True]},
        {"business_connectors": [{"id": True}]},
        {"business_connectors": [{"action_rules": True}]},
        {"business_connectors": [{"default_action_rule_behavior": True}]},
        {"business_connectors": [{"action_rules": [{"action_id": True}]}]},
        {"business_connectors": [{}, {"endpoint_rules": [{"order": True}]}]},
        {"business_connectors": [{}, {"endpoint_rules": [{"endpoint": True}]}]},
        {"custom_connectors_patterns": [{"host_url_pattern": True}]},
    ],
    ids=str,
)
def test_an_unknown_value_is_neither_equal_nor_given_a_direction(unknown):
    values = attributes(**EVERYTHING)
    result = check({"plan": plan(values, values, unknown)}).only
    assert (result["impact"], result["apply_impact"]) == ("changes", "changes"), real_changes(result)
    assert "not known until the plan is applied" in str(real_changes(result))


def test_a_known_group_is_judged_beside_an_unknown_one():
    before, after = attributes(non_business="rss sql"), attributes(blocked="rss")
    result = check({"plan": plan(before, after, {"non_business_connectors": True})}).only
    assert real_changes(result)[0] == ("loosens", "Connector shared_rss went from Blocked to Non-business")


@pytest.mark.parametrize(
    "attribute",
    [
        "display_name",
        "environments",
        "business_connectors",
        "custom_connectors_patterns",
    ],
)
def test_a_sensitive_attribute_is_compared_and_never_shown(attribute):
    secret = "hush"
    policy = {
        "display_name": {"name": secret},
        "environments": {"scope": f"Only {secret}"},
        "business_connectors": {"business": secret, "endpoints": {secret: [f"Deny {secret}"]}},
        "custom_connectors_patterns": {"patterns": [f"Blocked {secret}"]},
    }[attribute]
    marks = [[{"type": "get_attr", "value": attribute}]]
    run = against(reply(scope="Only a"), {"scope": "Only a"} | policy, sensitive_attributes=marks)
    assert run.only["status"] == "semantic"
    assert {remediation["way"] for remediation in run.only["remediations"]} >= {"restore", "adopt"}
    assert secret not in run.out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_reads_the_same_as_powershell_saves_it(encoding):
    text = json.dumps([reply(name="Données")], ensure_ascii=False, indent=4).replace("\n", "\r\n")
    assert read_export(text.encode(encoding)) == read_export(text.encode())
