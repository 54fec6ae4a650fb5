"""Live objects as the arguments of the `aws` provider's resources."""

from driftboard.core.documents import UNKNOWN, Document, Json
from driftboard.core.objects import PolicyObject
from driftboard.policies import hcl
from driftboard.policies.aws.objects import ATTACHMENT, DEFAULT_TAG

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
    # Tags that are unknown or masked as a whole are a string.
    if declared is None or not isinstance(declared.document["Tags"], dict):
        return []
    return [key for key in declared.document["Tags"] if DEFAULT_TAG + key in declared.hints]


def _own_tags(live: PolicyObject, declared: PolicyObject | None) -> Json:
    before = declared.document["Tags"] if declared else {}
    tags = live.document.get("Tags", before)
    if not isinstance(tags, dict):
        return None if tags == UNKNOWN else {"masked": tags}
    inherited = {key: before[key] for key in default_tag_keys(declared)}
    return {key: value for key, value in tags.items() if inherited.get(key) != value}
