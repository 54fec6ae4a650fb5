"""Small states, plans and exports of AWS policies."""

import json

from tests.support.cases import state_of

ID = "p-example1"
OU = "ou-ab12-prod0001"
POLICY, ATTACHMENT = "aws_organizations_policy", "aws_organizations_policy_attachment"
SCP = "SERVICE_CONTROL_POLICY"


def deny(action="s3:DeleteBucket", **elements):
    """An element that is None is left out."""
    statement = {"Sid": "Guard", "Effect": "Deny", "Action": action, "Resource": "*"} | elements
    return {key: value for key, value in statement.items() if value is not None}


def allow(action="s3:GetObject", **elements):
    return deny(action, Effect="Allow", **elements)


def content_of(*statements):
    return {"Version": "2012-10-17", "Statement": list(statements)}


GUARD = content_of(deny())


def arn(policy_id, organization):
    return f"arn:aws:organizations::111111111111:policy/{organization}/service_control_policy/{policy_id}"


def attributes(document=GUARD, policy_id=ID, organization="o-example001", **more):
    return {
        "id": policy_id,
        "arn": arn(policy_id, organization),
        "name": "guard",
        "description": "",
        "type": SCP,
        "content": json.dumps(document),
        "tags": None,
        "tags_all": {},
        "skip_destroy": None,
    } | more


def declared(*arguments, **more):
    return POLICY, "guard", attributes(*arguments, **more)


def attached(policy_id=ID, target=OU):
    return ATTACHMENT, "guard", {"id": f"{target}:{policy_id}", "policy_id": policy_id, "target_id": target}


def described(document=GUARD, policy_id=ID, organization="o-example001", targets=(), tags=(), **summary):
    """None for `targets` or `tags` leaves them unread."""
    usual = {"Id": policy_id, "Arn": arn(policy_id, organization), "Name": "guard", "Type": SCP, "AwsManaged": False}
    reply = {"Policy": {"PolicySummary": usual | summary, "Content": json.dumps(document)}}
    if targets is not None:
        reply["Targets"] = [{"TargetId": target, "Name": "Production"} for target in targets]
    if tags is not None:
        reply["Tags"] = [{"Key": key, "Value": value} for key, value in dict(tags).items()]
    return reply


def case_of(resources, *live):
    return {"state": state_of(*resources), "live": list(live)}


def edited(before, after, policy_type=SCP):
    return case_of([declared(before, type=policy_type)], described(after, Type=policy_type))


def plan_of(action, before, after, type_name=POLICY, **marks):
    entry = {"address": f"{type_name}.guard", "mode": "managed", "type": type_name, "name": "guard"}
    change = {"actions": [action], "before": before, "after": after} | marks
    return {"plan": {"format_version": "1.2", "planned_values": {}, "resource_changes": [entry | {"change": change}]}}
