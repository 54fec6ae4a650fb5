"""Live objects as the arguments of the `aws` provider's resources."""

import json

from driftboard.core.documents import UNKNOWN, Document, Json
from driftboard.core.objects import PolicyObject
from driftboard.policies import hcl
from driftboard.policies.aws.objects import ATTACHMENT

EXPRESSIBLE = {"Name", "Description", "Type", "Content", "Tags"}


def resource_body(live: PolicyObject, declared: PolicyObject | None = None) -> Document:
    document = live.document
    kept = {"skip_destroy": True} if declared and "skip_destroy" in declared.hints else {}
    if live.kind == ATTACHMENT:
        return {"policy_id": document["PolicyId"], "target_id": document["TargetId"]} | kept
    return {
        "name": document["Name"],
        "description": document["Description"] or None,
        "type": document["Type"],
        **kept,
        "content": hcl.Encoded(document["Content"]),
        "tags": _own_tags(live, declared) or None,
    }


def default_tag_keys(declared: PolicyObject | None) -> list[str]:
    """Tags that come from the provider's `default_tags`."""
    keys: list[str] = json.loads(declared.hints.get("default_tag_keys", "[]")) if declared else []
    return keys


def _own_tags(live: PolicyObject, declared: PolicyObject | None) -> Json:
    before = declared.document["Tags"] if declared else {}
    tags = live.document.get("Tags", before)
    if not isinstance(tags, dict):
        return None if tags == UNKNOWN else {"masked": tags}
    inherited = {key: before[key] for key in default_tag_keys(declared)} if isinstance(before, dict) else {}
    return {key: value for key, value in tags.items() if inherited.get(key) != value}
