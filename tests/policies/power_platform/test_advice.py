import re

import pytest

from tests.policies.power_platform.builders import ADDRESS, ID, attributes, case, reply, state, verdict
from tests.policies.power_platform.hcl_samples import EVERYTHING
from tests.support.cases import check, fixes, lock_of, state_of

SQL = {"business": "sql"}


def unmanaged(live):
    return fixes(check({"state": state_of(), "live": [live]}).only)


def squeezed(code):
    return re.sub(r"\s+", " ", code)


def test_a_drift_offers_both_ways_out_and_names_the_editor():
    advice = fixes(verdict({}, EVERYTHING))
    assert advice["restore-by-apply"]["code"] == f"terraform apply -target={ADDRESS}"
    assert "Platform Admin" in advice["restore-by-apply"]["text"]
    code = squeezed(advice["adopt-in-code"]["code"])
    assert r'display_name = "Pay \"$${file(\"/etc/hosts\")}\" %%{ if x }\n\\"' in code
    assert 'default_action_rule_behavior = "Block" action_rules = [ { action_id = "Get" behavior = "Allow" }' in code
    assert '{ order = 2 behavior = "Deny" endpoint = "*" }' in code
    assert 'host_url_pattern = "https://erp.example.com*" data_group = "Business"' in code


@pytest.mark.parametrize(
    ("scope", "reach"),
    [("Only b a", ["a", "b"]), ("Except a", ["all environments but a"]), ("All", ["all environments"])],
)
def test_a_drift_reaches_the_covered_environments(scope, reach):
    assert [one["scope"] for one in verdict(SQL, {"scope": scope})["reach"]] == reach


@pytest.mark.parametrize(
    ("inputs", "release"),
    [
        (case(SQL | {"actions": {"sql": ("Allow", {})}}, SQL), "3.3.0"),
        (case(SQL | {"actions": {"sql": ("Block", {})}}, SQL), "3.3.0"),
        (case({"default": "Blocked"}, {"default": "Blocked", "non_business": "teams"}), "3.9.0"),
        (case({"patterns": ["General a", "Blocked *"]}, {"patterns": ["Confidential a", "Blocked *"]}), "3.9.1"),
        (case(SQL | {"non_business": "rss"}, {"business": "rss", "non_business": "sql"}), "2.2.0"),
        ({"state": state(attributes()), "live": []}, "4.0.0"),
    ],
)
def test_a_release_is_named_only_to_those_who_may_lack_it(inputs, release):
    for version, named in (("2.0.0", True), ("4.1.0", False)):
        result = check(inputs | {"lock": lock_of("microsoft/power-platform", version)}).only
        assert (release in str(result["remediations"])) is named


def test_one_moved_connector_is_not_blamed_on_the_provider():
    assert "upgrade-provider" not in fixes(verdict({"business": "sql rss"}, SQL | {"non_business": "rss"}))


def test_a_tainted_policy_in_sync_is_still_advised_on():
    result = check({"state": state(attributes(), status="tainted"), "live": [reply()]}).only
    assert fixes(result)["untaint"]["code"] == f"terraform untaint {ADDRESS}"


def test_a_policy_rebuilt_by_hand_can_be_taken_over():
    live = reply()
    live["policyDefinition"]["name"] = "other"
    result = check({"state": state(attributes()), "live": [live]}).results[ADDRESS]
    assert result["severity"] == "high"
    assert fixes(result)["adopt-namesake"]["code"].endswith(f"terraform import {ADDRESS} other")


def test_an_unmanaged_policy_can_be_imported_or_deleted():
    advice = unmanaged(reply())
    assert f'import {{ to = {ADDRESS} id = "{ID}" }} resource' in squeezed(advice["adopt-by-import"]["code"])
    assert advice["delete-unmanaged"]["code"] == f"Remove-DlpPolicy -PolicyName '{ID}'"


def test_an_id_stays_text_in_powershell():
    live = reply()
    live["policyDefinition"]["name"] = "a'; b\u2019; $c"
    assert unmanaged(live)["delete-unmanaged"]["code"].endswith("'a''; b\u2019\u2019; $c'")


def test_an_environment_admins_policy_is_copied_since_it_cannot_be_imported():
    advice = unmanaged(reply(scope="Single a"))
    assert "adopt-by-import" not in advice
    assert '"OnlyEnvironments"' in advice["power-platform/adopt-as-copy"]["code"]


def test_rules_that_an_export_leaves_out_are_not_lost_by_adopting():
    bare = reply(**EVERYTHING | {"name": "Other"})["policyDefinition"]
    result = check({"state": state(attributes(**EVERYTHING)), "live": [bare]}).only
    assert 'action_id = "Get"' in fixes(result)["adopt-in-code"]["code"]
    assert "would delete them" in unmanaged(bare)["adopt-by-import"]["text"]


def test_what_the_provider_cannot_express_is_said():
    inputs = case(SQL, SQL | {"actions": {"sql": ("Block", {})}})
    inputs["live"][0]["exemptResourcesDefinition"] = {"exemptResources": [{"id": "flow"}]}
    advice = fixes(check(inputs).only)
    assert "cannot block every action of shared_sql" in advice["adopt-in-code"]["text"]
    assert "does not read exemptResourcesDefinition" in advice["restore-by-apply"]["text"]
    assert '"Block"' not in advice["adopt-in-code"]["code"]


def test_the_catalogue_fix_leaves_out_what_is_listed_already():
    declared = {"default": "Blocked", "business": "teams", "blocked": "rss yammer"}
    advice = fixes(verdict(declared, declared | {"non_business": "todo"}))
    assert re.findall(r"shared_(\w+)", advice["power-platform/unblockable-connectors"]["code"]) == ["teams", "yammer"]
