"""Exports, states and plans; and what is missing, unmanaged or unknown."""

import json

import pytest

from driftboard.policies.aws.live import read_live
from tests.policies.aws.examples import (
    ATTACHMENT,
    GUARD,
    ID,
    OU,
    POLICY,
    allow,
    attached,
    attributes,
    case_of,
    content_of,
    declared,
    deny,
    described,
    plan_of,
)
from tests.support.cases import check

GUARDED, ATTACHED = f"{POLICY}.guard", f"{ATTACHMENT}.guard"
FULL = "p-FullAWSAccess"
EVERYTHING = content_of(allow("*"))
SUMMARY = described()["Policy"]["PolicySummary"]


def full_access(*targets):
    return described(
        EVERYTHING, FULL, targets=targets, AwsManaged=True, Arn=f"arn:aws:organizations::aws:policy/{FULL}"
    )


def reasons(run):
    return {row["address"] or row["id"]: row["reason"] for row in run.json["skipped"]}


@pytest.mark.parametrize(
    "item",
    [
        described(targets=None, tags=None),
        described()["Policy"],
        described(tags={"aws:cloudformation:stack-name": "a"}) | {"ResponseMetadata": {"RequestId": "1"}},
        {"Policy": {"PolicySummary": SUMMARY, "Content": GUARD}},
    ],
)
def test_every_form_of_a_described_policy_is_read(item):
    assert check(case_of([declared()], item)).only["status"] == "in_sync"


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"Policies": [SUMMARY]}, "`list-policies` gives summaries"),
        (SUMMARY, "`list-policies` gives summaries"),
        ({"Policy": {"PolicySummary": SUMMARY}}, "without `Content`"),
        ({"EffectivePolicy": {}}, "describe-effective-policy"),
        ({"Targets": []}, "beside `Policy`"),
        (GUARD, "without its id"),
        (described() | {"Targets": {}}, "`Targets` is not a list"),
        ({"Policy": {"PolicySummary": SUMMARY, "Content": '{"Statement": ['}}, "cut short"),
    ],
)
def test_an_export_that_cannot_be_judged_is_refused_by_name(item, message):
    run = check(case_of([declared()], item))
    assert run.code == 1
    assert message in run.err


@pytest.mark.parametrize("item", [{"Policy": {"PolicyName": "iam"}}, {"Policy": "text"}, {"name": "projects/1"}])
def test_items_of_other_systems_are_left_to_them(item):
    assert read_live(item) is None


def test_a_new_property_of_the_summary_is_semantic():
    result = check(case_of([declared()], described(Enforced=False))).only
    assert result["impact"] == "changes"
    assert "no argument for Enforced" in json.dumps(result["remediations"])


def test_a_state_from_before_tags_all_is_read():
    state = [declared(tags={"a": "b"}, tags_all=None)]
    assert check(case_of(state, described(tags={"a": "b"}))).only["status"] == "in_sync"


def test_a_detached_guardrail_is_of_high_severity():
    result = check(case_of([declared(), attached()], described())).results[ATTACHED]
    assert (result["status"], result["severity"], result["scope"]) == ("missing", "high", OU)


def test_an_allow_list_that_gave_way_to_full_access_is_of_high_severity():
    content = content_of(allow())
    run = check(case_of([declared(content), attached()], described(content), full_access(OU)))
    assert run.results[ATTACHED]["severity"] == "high"


@pytest.mark.parametrize(("content", "severity"), [(GUARD, "medium"), (EVERYTHING, "high")])
def test_an_unmanaged_attachment_that_allows_everything_opens_a_hole(content, severity):
    run = check(case_of([declared(content)], described(content, targets=[OU])))
    assert run.results[f"{OU}:{ID}"]["severity"] == severity


@pytest.mark.parametrize(
    ("policy_id", "live", "reason"),
    [
        (ID, described(targets=None), "were not read"),
        (ID, described(targets=[]) | {"NextToken": "more"}, "were not read"),
        (FULL, described(), "AWS-managed"),
    ],
)
def test_an_attachment_whose_targets_are_unknown_gets_no_result(policy_id, live, reason):
    run = check(case_of([declared(), attached(policy_id)], live))
    assert list(run.results) == [GUARDED]
    assert reason in reasons(run)[ATTACHED]


def test_vendors_policies_and_their_attachments_are_counted_and_not_reported():
    tower = [
        described(policy_id=f"p-tower00{number}", targets=[OU], Name=name)
        for number, name in enumerate(["aws-guardrails-abc", "AWSControlTower-Controls-abc"])
    ]
    run = check(case_of([declared()], described(), full_access(OU), *tower))
    assert list(run.results) == [GUARDED]
    assert [row["vendor"] for row in run.json["vendor_made"]] == ["AWS"] * 2 + ["AWS Control Tower"] * 4


def test_what_a_state_declares_is_checked_even_if_a_vendor_made_it():
    state = [declared(name="aws-guardrails-abc"), attached(FULL)]
    run = check(case_of(state, described(content_of(), Name="aws-guardrails-abc"), full_access()))
    assert (run.results[GUARDED]["impact"], run.results[ATTACHED]["status"]) == ("loosens", "missing")


@pytest.mark.parametrize("policy_id", [ID, FULL])
@pytest.mark.parametrize("read", [{"Organization": {"Id": "o-other"}}, described(GUARD, "p-example2", "o-other")])
def test_a_state_of_another_organization_is_not_judged(policy_id, read):
    run = check(case_of([declared(), attached(policy_id)], read, full_access()))
    assert run.code == 1
    assert "o-other" in run.out + run.err
    assert '"missing"' not in run.out


def test_a_drifted_policy_reaches_its_live_targets_or_else_the_declared_ones():
    for targets, reached in ((["r-ab12"], "r-ab12"), (None, OU)):
        run = check(case_of([declared(), attached()], described(content_of(), targets=targets)))
        assert [reach["scope"] for reach in run.results[GUARDED]["reach"]] == [reached]


@pytest.mark.parametrize(
    ("type_name", "is_listed"),
    [
        ("aws_organizations_resource_policy", True),
        ("aws_organizations_future_policy", True),
        ("aws_controltower_control", True),
        ("aws_iam_policy", False),
        ("aws_organizations_account", False),
    ],
)
def test_only_guardrail_types_are_listed_as_not_covered(type_name, is_listed):
    run = check(case_of([declared(), (type_name, "other", {"id": "x"})], described()))
    assert (f"{type_name}.other" in reasons(run)) is is_listed


def test_what_the_awscc_provider_holds_is_not_unmanaged():
    held = ("awscc_organizations_policy", "other", {"id": "p-example2", "target_ids": [OU]})
    run = check(case_of([declared(), held], described(), described(policy_id="p-example2", targets=[OU])))
    assert list(run.results) == [GUARDED]


def test_content_that_a_plan_cannot_tell_yet_is_semantic():
    result = check(plan_of("update", attributes(), attributes(content=None), after_unknown={"content": True})).only
    assert result["headline"] == "Content is not known until the plan is applied"
    assert "update-policy" not in json.dumps(result["remediations"])


@pytest.mark.parametrize(
    ("plan", "impact"),
    [
        (plan_of("update", attributes(), attributes(content_of(deny(["s3:*"])))), "tightens"),
        (plan_of("update", attributes(), attributes(content_of())), "loosens"),
        (plan_of("delete", attributes(), None), "loosens"),
        (plan_of("delete", attached()[2], None, ATTACHMENT), "loosens"),
        (plan_of("create", None, attributes(), after_unknown={"id": True, "arn": True, "tags_all": True}), "tightens"),
        (plan_of("create", None, attributes(content_of(allow())), after_unknown={"id": True}), "changes"),
        (plan_of("create", None, {"target_id": OU}, ATTACHMENT, after_unknown={"policy_id": True}), "changes"),
        (plan_of("create", None, attached(FULL)[2], ATTACHMENT), "loosens"),
    ],
)
def test_a_plan_says_what_applying_it_would_do(plan, impact):
    assert check(plan).only["apply_impact"] == impact


@pytest.mark.parametrize("attribute", ["content", "description", "name", "tags"])
def test_a_sensitive_attribute_is_compared_and_never_shown(attribute):
    tags = {"Owner": "hush-tags"}
    policy = declared(
        content_of(deny("a:hush-content")), name="hush-name", description="hush-description", tags=tags, tags_all=tags
    )
    marks = {"sensitive_attributes": [[{"type": "get_attr", "value": attribute}]]}
    live = described(
        content_of(deny("b:hush-content")),
        targets=["r-ab12"],
        tags={"Owner": "hush-tags-2"},
        Name="hush-name-2",
        Description="hush-description-2",
    )
    run = check(case_of([(*policy, marks), attached()], live))
    assert run.results[GUARDED]["impact"] == "loosens"
    assert {way["way"] for way in run.results[GUARDED]["remediations"]} >= {"restore", "adopt"}
    assert f"hush-{attribute}" not in run.out


def test_an_attachment_is_named_by_its_policy_and_its_target():
    results = check(case_of([declared(), attached()], described(targets=[OU, "r-ab12"]))).results
    assert results[ATTACHED]["name"] == results[f"r-ab12:{ID}"]["name"] == "guard on Production"


@pytest.mark.parametrize(("others", "target"), [([full_access(OU)], "Production"), ([], OU)])
def test_a_detached_policy_is_said_to_be_detached(others, target):
    result = check(case_of([declared(), attached()], described(), *others)).results[ATTACHED]
    assert result["headline"] == f"The service control policy guard is detached from {target}"
    assert result["name"] == f"guard on {target}"


def test_a_sensitive_policy_name_stays_out_of_its_attachments():
    marks = {"sensitive_attributes": [[{"type": "get_attr", "value": "name"}]]}
    state = [(*declared(name="hushhush"), marks), attached()]
    run = check(case_of(state, described(Name="hushhush", targets=["r-ab12"])))
    assert run.results[ATTACHED]["status"] == "missing"
    assert "hushhush" not in run.out
