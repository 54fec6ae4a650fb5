"""Verdicts on the content of SCPs and RCPs."""

import pytest

from driftboard.policies.aws.wildcards import covers
from tests.policies.aws.examples import allow, content_of, deny, edited
from tests.support.cases import check

ADMIN, DEPLOY = "arn:aws:iam::*:role/Admin", "arn:aws:iam::*:role/Deploy"
LOGS, KEYS = "arn:aws:s3:::logs", "arn:aws:s3:::keys"
GET, PUT = "s3:GetObject", "s3:PutObject"


def when(operator, values, key="aws:Key"):
    return deny(Condition={operator: {key: values}})


def judged(*sides, policy_type="SERVICE_CONTROL_POLICY"):
    contents = [content_of(*side) if isinstance(side, list) else content_of(side) for side in sides]
    return check(edited(*contents, policy_type)).only


COSMETIC = [
    (deny([GET, PUT]), deny([PUT.upper(), GET, GET])),
    (deny(None, NotAction="s3:*"), deny(None, NotAction=["S3:*", GET, "s3:Put*"])),
    (deny("s3:*"), deny(["s3:*", "s3:**"])),
    (deny("s3:?etObject"), deny(["s3:?etObject", GET])),
    (deny(Resource=None, NotResource=[LOGS, KEYS]), deny(Resource=None, NotResource=[KEYS, LOGS, KEYS])),
    ([deny(), allow(Sid="")], [allow(Sid=None), deny(), deny()]),
    (when("NumericLessThan", 1.2), when("NumericLessThan", ["1.2"], "AWS:KEY")),
    (when("ForAnyValue:ArnEqualsIfExists", ADMIN), when("ForAnyValue:ArnLikeIfExists", ADMIN)),
    (
        deny(Condition={"ArnEquals": {"a:One": ADMIN}, "ArnLike": {"a:Two": DEPLOY}}),
        deny(Condition={"ArnLike": {"a:One": ADMIN, "a:Two": DEPLOY}}),
    ),
]


@pytest.mark.parametrize("policy_type", ["SERVICE_CONTROL_POLICY", "RESOURCE_CONTROL_POLICY"])
@pytest.mark.parametrize(("declared", "live"), COSMETIC)
def test_two_spellings_of_one_policy_are_cosmetic(declared, live, policy_type):
    assert judged(declared, live, policy_type=policy_type)["status"] == "cosmetic"


def test_other_policy_types_get_none_of_the_rules():
    assert judged(deny([GET, PUT]), deny([PUT, GET]), policy_type="BACKUP_POLICY")["impact"] == "changes"


LOOSER = [
    (deny([GET, PUT]), deny(GET), "Statement Guard no longer denies s3:PutObject"),
    (deny("s3:*"), deny([GET, PUT]), "Statement Guard no longer denies s3:*"),
    (allow(GET, Sid=None), allow([GET, PUT], Sid=None), "A statement now allows s3:PutObject"),
    (deny(None, NotAction=GET), deny(None, NotAction=[GET, PUT]), "Statement Guard now exempts s3:PutObject"),
    (allow(None, NotAction=[GET, PUT]), allow(None, NotAction=GET), "Statement Guard no longer exempts s3:PutObject"),
    (deny("*"), deny(None, NotAction=GET), "Statement Guard went from Action to NotAction"),
    (deny(), deny(Resource=LOGS), "Statement Guard no longer applies to *"),
    (deny(Resource=None), deny(Resource=LOGS), f"Statement Guard now applies only to {LOGS}"),
    (
        deny(Resource=None, NotResource=LOGS),
        deny(Resource=None, NotResource=f"{LOGS}*"),
        f"Statement Guard now exempts {LOGS}*",
    ),
    (deny(), when("ArnNotEquals", ADMIN), f"Statement Guard gained the condition aws:Key ArnNotEquals {ADMIN}"),
    (allow(Condition={"Bool": {"a:B": True}}), allow(), "Statement Guard lost the condition a:B Bool true"),
    (when("BoolIfExists", False), when("Bool", False), "The test of aws:Key in statement Guard went from BoolIfExists"),
    (when("StringEquals", ["a", "b"]), when("StringEquals", "a"), "The value b was removed from aws:Key (StringEq"),
    (when("ArnNotLike", ADMIN), when("ArnNotLike", [ADMIN, DEPLOY]), f"The value {DEPLOY} was added to aws:Key"),
    (when("ArnNotLike", ADMIN), when("ArnNotLike", "arn:aws:iam::*:role/*"), "The value of aws:Key (ArnNotLike) in"),
    (when("Stringlike", ["a", "b"]), when("Stringlike", "a"), "The value b was removed"),
    (when("NotIpAddress", "10.1.0.0/16"), when("NotIpAddress", "10.0.0.0/8"), "The value of aws:Key"),
    (when("ForAllValues:StringNotLike", "a"), when("ForAllValues:StringNotLike", ["a", "b"]), "The value b was added"),
    ([deny(), deny(PUT, Sid="Two")], deny(), "Statement Two was removed: it denied s3:PutObject"),
    (deny(), [deny(), allow(Sid=None)], "A statement was added: it allows s3:GetObject"),
    (deny(), deny(Effect="Allow"), "Effect of statement Guard went from Deny to Allow"),
    (deny("s3:*", Sid="Wide"), deny(GET, Sid="Narrow"), "Statement Wide was removed: it denied s3:*"),
]


@pytest.mark.parametrize(("declared", "live", "headline"), LOOSER)
def test_an_edit_that_loosens_tightens_when_it_is_undone(declared, live, headline):
    result = judged(declared, live)
    assert result["impact"] == "loosens"
    assert any(change["headline"].startswith(headline) for change in result["changes"]), result["headline"]
    assert judged(live, declared)["impact"] == "tightens"


LOOK_ALIKES = [
    (deny([GET, PUT]), deny(f"{GET},{PUT}"), "loosens"),
    (deny(GET), deny(None, NotAction=GET), "loosens"),
    (deny(GET), deny(None, NotAction=PUT), "changes"),
    (deny(Resource=LOGS), deny(Resource=LOGS.title()), "loosens"),
    (deny("kms:Decrypt"), deny("\u212ams:Decrypt"), "loosens"),
    (deny("s3:Get*"), deny("s3:Get?"), "loosens"),
    (deny(Resource="*"), deny(Resource=["*", LOGS]), "changes"),
    (when("StringEquals", "a"), when("StringEquals", "A"), "changes"),
    (when("Bool", "true"), when("Bool", False), "changes"),
    (when("StringEquals", "a*"), when("StringLike", "a*"), "changes"),
    (when("StringEquals", ["a", "b"]), when("StringEquals", ["a*", "b"]), "loosens"),
    (when("StringNotEquals", "a"), when("StringNotEqualsIfExists", "a"), "changes"),
    (when("StringNotEquals", "111111111111"), when("StringNotEquals", "arn:aws:iam::111111111111:root"), "changes"),
    (when("StringEqualsIgnoreCase", ["a", "b"]), when("StringEqualsIgnoreCase", ["A", "b"]), "changes"),
    (when("NewOperator", ["a", "b"]), when("NewOperator", "a"), "changes"),
    (deny(Condition={"Bool": {"a:b": True, "A:B": False}}), deny(Condition={"Bool": {"a:b": False}}), "changes"),
    (
        deny(Condition={"ArnEquals": {"a:b": ADMIN}, "ArnLike": {"a:b": DEPLOY}}),
        when("ArnLike", DEPLOY, "a:b"),
        "tightens",
    ),
    (deny(Principal="*"), deny(Principal={"AWS": "*"}), "changes"),
    (deny(), deny(Sid="Other"), "descriptive"),
    (deny(Sid=None), deny(), "descriptive"),
    ([deny(GET, Sid="A"), deny(PUT, Sid="B")], [deny(GET, Sid="B"), deny(PUT, Sid="A")], "descriptive"),
    ([deny("s3:*"), deny(GET, Sid="Two")], deny("s3:*"), "changes"),
    (deny([GET, PUT]), [deny(GET), deny(PUT, Sid="Two")], "changes"),
    (
        [deny([GET, PUT]), deny("iam:*", Sid="Two", Resource=LOGS)],
        [deny(GET), deny(["iam:*", PUT], Sid="Two", Resource=LOGS)],
        "loosens",
    ),
]


@pytest.mark.parametrize(("declared", "live", "impact"), LOOK_ALIKES)
def test_a_look_alike_is_semantic(declared, live, impact):
    assert judged(declared, live)["impact"] == impact


def test_a_statement_that_was_renamed_and_widened_is_not_said_to_be_simply_removed():
    result = judged([deny("a:One")], [deny(["a:One", "a:Two"], Sid="Other")])
    assert result["impact"] == "tightens"
    assert "it denied a:One, which other statements still do" in result["headline"]


def test_another_version_of_the_language_claims_no_direction():
    result = check(edited(content_of(deny()), content_of(deny()) | {"Version": "2008-10-17"})).only
    assert (result["impact"], result["headline"]) == ("changes", "Version went from 2012-10-17 to 2008-10-17")


def test_an_edit_that_moves_a_statement_in_the_sorted_order_is_one_change():
    first, second = deny(["b:One", "b:Two"], Sid=None), deny("c:One", Sid=None)
    result = judged([second, first], [first, deny(["a:New", "c:One"], Sid=None)])
    assert (result["impact"], result["headline"]) == ("tightens", "A statement now denies a:New")


@pytest.mark.parametrize(
    ("wide", "narrow", "expected"),
    [
        ("s3:*object*", "s3:getobject*", True),
        ("s3:get?", "s3:get*", False),
        ("s3:*object", "s3:get*", False),
        ("s3:[gp]*", "s3:get", False),
        ("arn:aws:iam::*:role/*", "arn:aws:iam::${aws:PrincipalAccount}:role/a", True),
        ("arn:aws:s3:::?", "arn:aws:s3:::${aws:userid}", False),
        ("arn:aws:iam::*:role/a", "arn:aws:iam::1:user/b:role/a", False),
        ("*a" * 50 + "b", "a" * 500, False),
    ],
)
def test_a_pattern_covers_only_what_it_always_matches(wide, narrow, expected):
    assert covers(wide, narrow) is expected
