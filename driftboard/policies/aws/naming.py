"""What people call a policy type, and an attachment: by its policy and its target."""

from dataclasses import replace

from driftboard.core.estate import Estate
from driftboard.core.objects import Action
from driftboard.core.verdicts import Result, Status
from driftboard.core.wording import brief
from driftboard.policies.aws.objects import ATTACHMENT, OTHER_POLICY, RCP, SCP, TAG_POLICY, policy_id_of, target_id_of

NOUNS = {
    SCP: "service control policy",
    RCP: "resource control policy",
    TAG_POLICY: "tag policy",
    OTHER_POLICY: "organization policy",
    ATTACHMENT: "policy attachment",
}


def with_names(result: Result, estate: Estate) -> Result:
    attachment, declared = result.policy, result.declared
    if not attachment.id:
        return result
    policy_id, target_id = policy_id_of(attachment), target_id_of(attachment)
    policy = estate.find(policy_id.lower())
    policy_name = brief(policy.name if policy else policy_id)
    target = brief(estate.index(_target_names).get(target_id, target_id))
    name, subject = f"{policy_name} on {target}", f"The {NOUNS[policy.kind] if policy else 'policy'} {policy_name}"
    headline = result.headline
    if result.status is Status.MISSING and declared and declared.action is not Action.CREATE:
        headline = f"{subject} is detached from {target}"
    return replace(
        result,
        headline=headline,
        declared=declared and replace(declared, policy=replace(declared.policy, name=name)),
        live=result.live and replace(result.live, name=name),
    )


def _target_names(estate: Estate) -> dict[str, str]:
    """A target that lost one policy is still named by the others that it has."""
    named = [one for one in estate.live.values() if one.kind == ATTACHMENT and "target_name" in one.hints]
    return {target_id_of(one): one.hints["target_name"] for one in named}
