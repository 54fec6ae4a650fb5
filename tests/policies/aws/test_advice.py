import json
import shlex

from tests.policies.aws.examples import (
    ATTACHMENT,
    GUARD,
    ID,
    OU,
    POLICY,
    attached,
    case_of,
    content_of,
    declared,
    deny,
    described,
    edited,
)
from tests.policies.aws.hcl_samples import HOSTILE
from tests.support.cases import check


def advice(case, key=f"{POLICY}.guard"):
    return {remediation["id"]: remediation for remediation in check(case).results[key]["remediations"]}


def test_an_edit_can_be_restored_or_adopted():
    found = advice(edited(GUARD, content_of(deny("s3:PutObject"))))
    assert found["restore-by-apply"]["code"] == f"terraform apply -target={POLICY}.guard"
    *words, content = shlex.split(found["restore-by-command"]["code"])
    assert words == ["aws", "organizations", "update-policy", "--policy-id", ID, "--content"]
    assert json.loads(content) == GUARD
    assert '"s3:PutObject"' in found["adopt-in-code"]["code"]
    assert "UpdatePolicy" in found["aws/find-editor"]["code"]


def test_hostile_text_stays_a_value_in_commands():
    state = [declared(name=HOSTILE, description="file://notes", tags_all={HOSTILE: "a"})]
    commands = advice(case_of(state, described(tags={"-x": "b"})))["restore-by-command"]["code"].split("\n")
    assert [json.loads(shlex.split(command)[-1]) for command in commands] == [
        {"Name": HOSTILE, "Description": "file://notes"},
        [{"Key": HOSTILE, "Value": "a"}],
        ["-x"],
    ]


def test_adopted_code_keeps_skip_destroy_and_leaves_default_tags_to_the_provider():
    state = [declared(skip_destroy=True, tags={"Own": "a"}, tags_all={"Own": "a", "Kept": "b", "Lost": "c"})]
    adopt = advice(case_of(state, described(tags={"Own": "z", "Kept": "b"})))["adopt-in-code"]
    assert 'Own = "z"' in adopt["code"]
    assert "skip_destroy = true" in adopt["code"]
    assert "Kept" not in adopt["code"]
    assert "will put Lost back" in adopt["text"]


def test_noise_ends_with_one_apply_and_not_with_ignore_changes():
    found = advice(edited(GUARD, content_of(deny(["s3:DeleteBucket"]))))
    assert "Do not add `ignore_changes = [content]`" in found["restore-by-apply"]["text"]
    assert "aws/single-value" in found


def test_content_past_the_size_limit_is_to_be_shortened():
    state = [declared(content=json.dumps(GUARD) + " " * 10_240)]
    assert "minified_json" in advice(case_of(state, described(content_of())))["aws/size-limit"]["text"]


def test_a_detached_policy_is_attached_again():
    found = advice(case_of([declared(), attached()], described(targets=["r-ab12"])), f"{ATTACHMENT}.guard")
    assert found["restore-by-command"]["code"] == f"aws organizations attach-policy --policy-id {ID} --target-id {OU}"
    assert "10 SCPs" in found["restore-by-apply"]["text"]
    assert "Disabling" not in found["restore-by-apply"]["text"]
    assert "adopt-deletion" in found


def test_the_loss_of_every_attachment_of_a_type_points_to_the_root():
    found = advice(case_of([declared(), attached()], described()), f"{ATTACHMENT}.guard")
    assert "Disabling a type on the root" in found["restore-by-apply"]["text"]


def test_a_policy_that_was_rebuilt_by_hand_can_be_taken_over():
    found = advice(case_of([declared()], described(policy_id="p-example2")))
    assert found["adopt-namesake"]["code"].endswith(f"terraform import {POLICY}.guard p-example2")


def test_an_unmanaged_policy_is_imported_or_detached_and_deleted():
    case = case_of([declared()], described(), described(policy_id="p-example2", targets=[OU]))
    found = advice(case, "p-example2")
    assert 'id = "p-example2"' in found["adopt-by-import"]["code"]
    verbs = [shlex.split(line)[2] for line in found["delete-unmanaged"]["code"].split("\n")]
    assert verbs == ["detach-policy", "delete-policy"]
    assert f'id = "{OU}:p-example2"' in advice(case, f"{OU}:p-example2")["adopt-by-import"]["code"]


def test_an_import_warns_of_tags_that_were_not_read_or_may_be_default_tags():
    for tags, caution in ((None, "were not read"), ({"a": "b"}, "`default_tags`")):
        case = case_of([declared()], described(), described(policy_id="p-example2", tags=tags))
        assert caution in advice(case, "p-example2")["adopt-by-import"]["text"]


def test_a_tainted_policy_is_kept_from_being_replaced():
    assert list(advice(case_of([(*declared(), {"status": "tainted"})], described()))) == ["untaint"]
