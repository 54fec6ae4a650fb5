"""Verdicts on tag policies and the other types that are not IAM documents."""

import pytest

from tests.policies.aws.examples import edited
from tests.support.cases import check

LIMIT = "@@operators_allowed_for_child_policies"


def tag(**fields):
    return {"tags": {"team": {"tag_key": {"@@assign": "Team"}} | fields}}


def values(*names, operator="@@assign"):
    return tag(tag_value={operator: list(names)})


def enforced(*types, operator="@@assign"):
    return tag(enforced_for={operator: list(types)})


def required(*types):
    return tag(report_required_tag_for={"@@assign": list(types)})


def limited(*operators):
    return tag(tag_key={"@@assign": "Team", LIMIT: list(operators)})


def judged(declared, live):
    return check(edited(declared, live, "TAG_POLICY")).only


@pytest.mark.parametrize(
    ("declared", "live"),
    [
        (limited("@@append", "@@remove"), limited("@@remove", "@@append")),
        (enforced("a:b", "c:d", operator="@@append"), enforced("c:d", "a:b", operator="@@append")),
        (tag(), tag(**{LIMIT: ["@@all"]})),
        (tag(), tag(tag_value={LIMIT: ["@@all"]})),
        (tag(), {"tags": tag()["tags"] | {LIMIT: ["@@all"]}}),
    ],
)
def test_two_spellings_of_one_tag_policy_are_cosmetic(declared, live):
    assert judged(declared, live)["status"] == "cosmetic"


@pytest.mark.parametrize(
    ("declared", "live", "headline"),
    [
        (tag(), {"tags": {}}, "The rules for tag Team were removed"),
        (values("a"), values("a", "b"), "The tag Team now allows b"),
        (values("a1", "a2"), values("a*"), "The tag Team now allows a*"),
        (values("a"), tag(), "The tag Team lost its list of allowed values"),
        (values("a", "b", operator="@@remove"), values("a", operator="@@remove"), "The tag Team now allows b"),
        (enforced("a:b", "c:d"), enforced("a:b"), "The tag Team is no longer enforced for c:d"),
        (enforced("a:b"), tag(), "The tag Team is no longer enforced for a:b"),
        (enforced("a:ALL_SUPPORTED"), enforced("a:b"), "The tag Team is no longer enforced for a:ALL_SUPPORTED"),
        (tag(), enforced("a:b", operator="@@remove"), "The tag Team is no longer enforced for a:b"),
        (limited("@@none"), tag(), "The operators that child policies may use on tag_key of tag Team went from @@none"),
        (limited("@@none"), limited("@@append"), "The operators that child policies may use on tag_key of tag Team"),
        (tag(**{LIMIT: ["@@none"]}), tag(), "The operators that child policies may use on tag Team went from @@none"),
        ({"tags": tag()["tags"] | {LIMIT: ["@@none"]}}, tag(), "The operators that child policies may use on the tags"),
    ],
)
def test_an_edit_that_loosens_a_tag_policy_tightens_when_it_is_undone(declared, live, headline):
    result = judged(declared, live)
    assert result["impact"] == "loosens"
    assert result["headline"].startswith(headline)
    assert judged(live, declared)["impact"] == "tightens"


@pytest.mark.parametrize(
    ("declared", "live", "impact"),
    [
        (values("a"), values("A"), "loosens"),
        (required("a:b", "c:d"), required("c:d", "a:b"), "changes"),
        (values("a"), values("a", operator="@@append"), "changes"),
        (enforced("a:b"), enforced("a:b", operator="@@append"), "changes"),
        (tag(), tag(tag_key={"@@assign": "team"}), "changes"),
        (tag(), values("a", operator="@@append"), "changes"),
        ({"tags": {}}, values("a", operator="@@append"), "changes"),
        ({"tags": {"a": {}, "A": {}}}, {"tags": {"a": {}}}, "loosens"),
    ],
)
def test_a_look_alike_in_a_tag_policy_is_semantic(declared, live, impact):
    assert judged(declared, live)["impact"] == impact


def services(**choices):
    return {"services": {name: {"opt_out_policy": {"@@assign": choice}} for name, choice in choices.items()}}


@pytest.mark.parametrize(
    ("declared", "live", "impact", "headline"),
    [
        (
            {"default": "optOut"},
            {"default": "optIn"},
            "loosens",
            "The default for AI services went from optOut to optIn",
        ),
        ({"lex": "optIn"}, {"lex": "optOut"}, "tightens", "AI service lex went from optIn to optOut"),
        ({"default": "optOut"}, {"default": "optOut", "lex": "optIn"}, "loosens", "AI service lex went from optOut"),
        ({"default": "optOut"}, {"default": "optOut", "lex": "optOut"}, "changes", "services.lex was added"),
    ],
)
def test_opting_in_to_ai_services_loosens(declared, live, impact, headline):
    result = check(edited(services(**declared), services(**live), "AISERVICES_OPT_OUT_POLICY")).only
    assert result["impact"] == impact
    assert result["headline"].startswith(headline)


def test_a_type_that_nobody_has_heard_of_is_compared_as_it_stands():
    assert check(edited({"a": [1, 2]}, {"a": [1, 2]}, "NEW_POLICY")).only["status"] == "in_sync"
    assert check(edited({"a": [1, 2]}, {"a": [2, 1]}, "NEW_POLICY")).only["impact"] == "changes"
