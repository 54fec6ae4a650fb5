"""Verdicts that all policy types share, and what a policy or an attachment does by being there."""

from collections.abc import Iterator

from driftboard.core.diff import Difference, Edit, path_text
from driftboard.core.documents import Json, dig
from driftboard.core.estate import Estate
from driftboard.core.judge import describe
from driftboard.core.objects import Action, PolicyObject
from driftboard.core.system import Pair
from driftboard.core.verdicts import Impact, Verdict
from driftboard.core.wording import brief
from driftboard.policies.aws.objects import ATTACHMENT, FULL_ACCESS, RCP, SCP, TAG_POLICY, policy_id_of
from driftboard.policies.aws.organization import attachments_of
from driftboard.policies.aws.spelling import statements_in
from driftboard.policies.aws.statement_impact import judge_statements
from driftboard.policies.aws.statement_rules import as_list
from driftboard.policies.aws.tag_impact import judge_tags

AI_OPT_OUT = "AISERVICES_OPT_OUT_POLICY"
CHOICE = ("opt_out_policy", "@@assign")


def judge_policy(difference: Difference, pair: Pair) -> Verdict | None:
    match difference.path:
        case ("Name" | "Description",):
            return Verdict(Impact.DESCRIPTIVE, describe(difference))
        case ("Tags", key):
            return Verdict(Impact.DESCRIPTIVE, describe(difference, f"Tag {brief(key)}"))
        case ("Content", _, *_):
            subject = path_text(difference.path[1:])
            return _content(difference, pair) or Verdict(Impact.CHANGES, describe(difference, brief(subject, 120)))
    return None


def _content(difference: Difference, pair: Pair) -> Verdict | None:
    if pair.policy.kind in (SCP, RCP):
        return judge_statements(difference, pair)
    if pair.policy.kind == TAG_POLICY:
        return judge_tags(difference, pair)
    return _opt_out(difference, pair) if pair.live.get("Type") == AI_OPT_OUT else None


def _opt_out(difference: Difference, pair: Pair) -> Verdict | None:
    path = difference.path[1:]
    if len(path) < 2 or path[0] != "services" or path[2:] != CHOICE[: len(path) - 2]:
        return None
    sides = [dig(side, "Content", "services") for side in (pair.declared, pair.live)]
    old, new = (dig(side, path[1], *CHOICE) or dig(side, "default", *CHOICE) for side in sides)
    if {old, new} != {"optOut", "optIn"}:
        return None
    subject = "The default for AI services" if path[1] == "default" else f"AI service {brief(path[1])}"
    # An entry that came or went may bring more with it than the choice.
    tighter = Impact.TIGHTENS if difference.edit is Edit.CHANGED else Impact.CHANGES
    return Verdict(Impact.LOOSENS if new == "optIn" else tighter, f"{subject} went from {old} to {new}")


def presence(found: PolicyObject, estate: Estate) -> Impact:
    policy_id = policy_id_of(found) if found.kind == ATTACHMENT else found.id
    policy = estate.find(policy_id.lower()) if found.kind == ATTACHMENT else found
    does = Impact.LOOSENS if policy_id in FULL_ACCESS else _purpose(policy)
    if does is None:
        # It holds something back, so its loss is a lost guardrail. Yet adding it may widen what others allow.
        claims = estate.declared.get(found.id.lower())
        return Impact.TIGHTENS if claims and claims[0].action is not Action.CREATE else Impact.CHANGES
    if does is Impact.LOOSENS and found.kind != ATTACHMENT and not attachments_of(policy_id, estate):
        return Impact.CHANGES
    return does


def _purpose(policy: PolicyObject | None) -> Impact | None:
    """None for a guardrail that may also grant: an allow list, a tag policy, or a policy that is not at hand."""
    if policy is None or policy.kind == TAG_POLICY:
        return None
    if policy.kind in (SCP, RCP):
        statements = statements_in(policy.document)
        if statements and all(statement.get("Effect") == "Deny" for statement in statements):
            return Impact.TIGHTENS
        return Impact.LOOSENS if statements and all(map(_allows_everything, statements)) else None
    if policy.document["Type"] == AI_OPT_OUT:
        choices = set(_choices(dig(policy.document, "Content", "services")))
        return Impact.TIGHTENS if choices == {"optOut"} else Impact.LOOSENS if choices == {"optIn"} else None
    return Impact.CHANGES


def _allows_everything(statement: Json) -> bool:
    everything = all("*" in as_list(statement.get(element)) for element in ("Action", "Resource"))
    return everything and statement.get("Effect") == "Allow" and not statement.get("Condition")


def _choices(services: Json) -> Iterator[str]:
    for service in services.values() if isinstance(services, dict) else ():
        if choice := dig(service, *CHOICE):
            yield choice
