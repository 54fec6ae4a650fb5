import itertools
from random import Random

import pytest

from driftboard.core.estate import Estate
from driftboard.core.judge import impact_of, judge
from driftboard.core.normalise import normal_form
from driftboard.core.verdicts import Impact
from driftboard.policies.power_platform.live import read_live
from driftboard.policies.power_platform.system import DLP_POLICY
from tests.policies.power_platform.builders import CUSTOM, GROUPS, SHARED, case, real_changes, reply, verdict
from tests.support.cases import check

BLOCK, BUSINESS = {"default": "Blocked"}, {"default": "Confidential"}


def sql(default="", **rules):
    return {"business": "sql", "actions": {"sql": (default, rules)} if default else {}}


def http(*rules):
    return {"business": "Http", "endpoints": {"Http": rules} if rules else {}}


def urls(*patterns):
    return {"patterns": patterns}


def scope(text):
    return {"scope": text}


@pytest.mark.parametrize(
    ("declared", "live", "rules"),
    [
        ({"business": "sql rss", "scope": "Only a b"}, {"business": "rss sql", "scope": "Only b a"}, []),
        (http("1 Allow a", "2 Deny *"), http("2 Deny *", "1 Allow a"), []),
        ({"blocked": "sqL", "scope": "Only Default-A"}, {"blocked": "sql", "scope": "Only default-a"}, ["id-case"]),
        (BLOCK, BLOCK | {"non_business": "teams powervirtualagents"}, ["unblockable-connectors"]),
        (BLOCK | {"non_business": "teams"}, BLOCK, ["unblockable-connectors"]),
        ({"non_business": "retired"}, {"non_business": "released"}, ["default-group"]),
        (BLOCK, BLOCK | {"blocked": "released"}, ["default-group"]),
        (sql("Allow"), sql(), ["allow-without-rules"]),
        (sql(), sql("Allow", Get="Allow"), ["allow-without-rules"]),
        ({"non_business": "sql", "actions": {"sql": ("Allow", {})}}, {}, ["allow-without-rules", "default-group"]),
        (sql("Block", A="Allow", B="Allow"), sql("Block", B="Allow", A="Allow"), ["action-order"]),
        (sql("Allow", A="Block", B="Allow"), sql("Allow", A="Block"), ["restated-action"]),
        (http("Allow *"), http(), ["lone-allow-endpoint"]),
        (urls(), urls("Ignore *"), ["lone-ignore-pattern"]),
        (urls("10 Blocked a", "20 Ignore *"), urls("Blocked a", "Ignore *"), ["order-numbers"]),
    ],
)
def test_another_spelling_is_explained_by_its_rule(declared, live, rules):
    result = verdict(declared, live)
    assert result["status"] == ("cosmetic" if rules else "in_sync")
    assert {change["rule"] for change in result["changes"]} == {f"power-platform/{rule}" for rule in rules}


@pytest.mark.parametrize(
    ("declared", "live", "impact", "headline"),
    [
        ({}, {"name": "Other"}, "descriptive", "The name went from Main to Other"),
        ({"blocked": "rss"}, {"business": "rss"}, "loosens", "Connector shared_rss went from Blocked to Business"),
        ({"business": "rss"}, {"blocked": "rss"}, "tightens", "Connector shared_rss went from Business to Blocked"),
        ({"business": "Http"}, {}, "loosens", "Connector Http went from Business to Non-business"),
        ({}, {"business": "Http"}, "loosens", "Connector Http went from Non-business to Business"),
        (BLOCK, BLOCK | {"non_business": "todoist"}, "loosens", "shared_todoist went from Blocked to Non-business"),
        (BLOCK, BLOCK | {"business": "teams"}, "loosens", "shared_teams went from Non-business to Business"),
        (BUSINESS, BUSINESS | {"non_business": "teams"}, "loosens", "shared_teams went from Business to Non-business"),
        (BLOCK | {"blocked": "teams"}, BLOCK, "loosens", "shared_teams went from Blocked to Non-business"),
        (BLOCK, {}, "loosens", "The default group went from Blocked to Non-business"),
        ({}, BLOCK | {"non_business": "rss teams"}, "tightens", "The default group went from Non-business to Blocked"),
        ({}, BUSINESS, "loosens", "The default group went from Non-business to Business"),
        (BUSINESS, BLOCK | {"business": "teams"}, "loosens", "which moves 24 unblockable connectors to Non-business"),
        ({}, {"non_business": CUSTOM}, "tightens", "erp is now listed in Non-business, whatever the URL patterns say"),
        (urls("Blocked *"), urls("Blocked *") | {"non_business": CUSTOM}, "loosens", "whatever the URL patterns say"),
        ({"blocked": CUSTOM}, {}, "loosens", "erp is no longer listed in Blocked, and follows the URL patterns"),
        (urls("Blocked a"), urls("Blocked a") | {"business": CUSTOM}, "changes", "whatever the URL patterns say"),
        (sql("Block"), sql(), "loosens", "Every action of shared_sql went from Block to Allow"),
        (sql(), sql("Allow", Put="Block"), "tightens", "Action Put of shared_sql went from Allow to Block"),
        (sql("Block", Get="Allow"), sql(), "loosens", "Actions of shared_sql without a rule went from Block to Allow"),
        (
            sql("Allow", A="Block"),
            sql("Allow", A="Allow"),
            "loosens",
            "Action A of shared_sql went from Block to Allow",
        ),
        (
            sql("Block", A="Allow", B="Allow"),
            sql("Block", A="Allow"),
            "tightens",
            "B of shared_sql went from Allow to Block",
        ),
        (
            sql("Allow", A="Block"),
            sql("Block"),
            "tightens",
            "default for actions of shared_sql went from Allow to Block",
        ),
        ({}, {"non_business": "sql", "actions": {"sql": ("Block", {})}}, "tightens", "went from Allow to Block"),
        (http(), http("Allow a", "Deny *"), "tightens", "Connector Http gained endpoint rules: Allow a and Deny *"),
        (http("Deny *"), http(), "loosens", "Connector Http lost its endpoint rules: Deny *"),
        (http("Deny *"), http("Allow a", "Deny *"), "loosens", "Endpoint rule Allow a of Http was added"),
        (http("Allow a", "Deny *"), http("Deny *"), "tightens", "Endpoint rule Allow a of Http was removed"),
        (http("Deny a", "Allow *"), http("Allow *"), "loosens", "Endpoint rule Deny a of Http was removed"),
        (http("Deny *"), http("Allow *"), "loosens", "Endpoint rule * of Http went from Deny to Allow"),
        (http("Deny *"), http("Deny a", "Deny *"), "tightens", "Endpoint rule Deny a of Http was added"),
        (http("Deny ab", "Allow a*"), http("Allow a*", "Deny ab"), "loosens", "are tried in another order"),
        (http("Deny a*", "Allow *b"), http("Allow *b", "Deny a*"), "changes", "are tried in another order"),
        (urls("Blocked *"), urls("Ignore *"), "loosens", "Custom connector pattern * went from Blocked to Ignore"),
        (urls("Ignore *"), urls("General *"), "tightens", "pattern * went from Ignore to Non-business"),
        (urls("General *"), urls("Confidential *"), "loosens", "pattern * went from Non-business to Business"),
        (urls(), urls("Blocked *"), "tightens", "Custom connector pattern Blocked * was added"),
        (urls("Blocked *"), urls("General a", "Blocked *"), "loosens", "pattern Non-business a was added"),
        (urls("Blocked *"), urls("Blocked a", "Blocked *"), "changes", "pattern Blocked a was added"),
        (scope("Only a b"), scope("Only a"), "loosens", "Environment b is no longer covered"),
        (scope("Only a"), scope("Only a b"), "tightens", "Environment b is now covered"),
        (scope("Except a"), scope("Except a b"), "loosens", "Environment b is no longer covered"),
        (scope("Except a b"), scope("Except a"), "tightens", "Environment b is now covered"),
        (scope("Only a"), scope("Except a"), "loosens", "Coverage went from only a to all environments but a"),
        (scope("All"), scope("Except"), "changes", "went from AllEnvironments to ExceptEnvironments"),
    ],
)
def test_one_real_change_is_one_change_with_its_direction(declared, live, impact, headline):
    ((found_impact, found_headline),) = real_changes(verdict(declared, live))
    assert found_impact == impact
    assert found_headline.endswith(headline)


@pytest.mark.parametrize(
    ("declared", "live", "impact"),
    [
        (scope("All"), scope("Only a"), "loosens"),
        (scope("All"), scope("Except a"), "loosens"),
        (scope("Only a"), scope("All"), "tightens"),
        (scope("Except a"), scope("All"), "tightens"),
        (scope("Only a"), scope("Except b"), "tightens"),
        (scope("Except b"), scope("Only a"), "loosens"),
        (http("Allow *"), http("Allow a", "Deny *"), "tightens"),
        (http("Allow a", "Deny *"), http("Allow *"), "loosens"),
        (http("Allow a", "Deny *"), http("Allow b", "Deny *"), "loosens"),
        (http("Allow a", "Deny *"), http("Allow A", "Deny *"), "changes"),
        (http("Allow a", "Deny b"), http("1 Allow a", "1 Deny b"), "changes"),
        (http("Allow [a]?", "Deny *"), http("Allow [a]?", "Allow ab", "Deny *"), "loosens"),
        (sql("Allow", A="Block"), sql("Block", A="Allow"), "loosens"),
        ({"non_business": "sql", "actions": {"sql": ("Block", {})}}, {"actions": {"sql": ("Block", {})}}, "changes"),
        ({"non_business": "rss"}, {"non_business": "rss", "business": "rss"}, "loosens"),
    ],
)
def test_changes_that_belong_together_get_one_direction(declared, live, impact):
    assert verdict(declared, live)["impact"] == impact


@pytest.mark.parametrize(("name", "status"), [("newcomer", "cosmetic"), ("teams", "semantic")])
def test_the_tenants_own_list_says_what_is_unblockable(name, status):
    inputs = case(BLOCK, BLOCK | {"non_business": name})
    inputs["live"].append({"id": SHARED + "newcomer", "metadata": {"unblockable": True}})
    assert check(inputs).only["status"] == status


def live_policy(**policy):
    return next(iter(read_live(reply(**policy))))


def test_a_save_that_lists_more_connectors_leaves_the_normal_form_alone():
    saves = [BLOCK | {"business": "sql"}, BLOCK | {"business": "sqL", "non_business": "teams", "blocked": "released"}]
    one, other = (normal_form(DLP_POLICY, live_policy(**save), Estate()) for save in saves)
    assert one == other


def impact_between(one, other):
    return impact_of(judge(DLP_POLICY, live_policy(**one), live_policy(**other), Estate())[1])


def assert_true_to(impact, moves):
    """`moves` are the outcomes of everything before and after, worked out the long way."""
    strict = {"Allow": 0, "Ignore": 0, "General": 1, "Confidential": 1, "Block": 2, "Deny": 2, "Blocked": 2}
    moved = [(before, after) for before, after in moves if before != after]
    assert impact or not moved
    if any(strict[after] <= strict[before] for before, after in moved):
        assert impact in (Impact.LOOSENS, Impact.CHANGES)
    return moved


def test_groups_and_actions_are_judged_by_their_effect():
    random = Random(1)

    def policy():
        default, named = random.choice(list(GROUPS.values())), ["rss", "sql", "teams"]
        listed = {name: random.choice(list(GROUPS)) for name in named if random.random() < 0.4}
        behavior, *rest = random.choices(["Allow", "Block"], [3, 1], k=3)
        rules = {action: outcome for action, outcome in zip("AB", rest, strict=True) if random.random() < 0.5}
        groups = {group: " ".join(name for name in listed if listed[name] == group) for group in GROUPS}
        groups["business"] += " Http"
        implied = dict.fromkeys(("teams", "todo"), "General") if default == "Blocked" else {}
        effect = [GROUPS.get(listed.get(name)) or implied.get(name, default) for name in (*named, "todo", "future")]
        effect += [rules.get(action, behavior) for action in "ABC"]
        return {"default": default, "actions": {"Http": (behavior, rules)}, **groups}, effect

    for (one, before), (other, after) in itertools.product([policy() for _ in range(40)], repeat=2):
        impact = impact_between(one, other)
        assert bool(impact) == bool(assert_true_to(impact, zip(before, after, strict=True))), (one, other)
        assert impact is not Impact.CHANGES, (one, other)


@pytest.mark.parametrize(
    ("make", "outcomes"), [(http, ["Allow", "Deny"]), (urls, ["Ignore", "General", "Confidential", "Blocked"])]
)
def test_a_list_that_lets_any_address_further_never_tightens(make, outcomes):
    random = Random(2)
    matching = {"a*": {"a", "ab", "acb"}, "*b": {"b", "ab", "acb"}, "ab": {"ab"}, "*": {"a", "b", "ab", "acb", "c"}}

    def rules():
        texts = random.sample(["a*", "*b", "ab"], random.randint(0, 3)) + ["*"] * random.randint(0, 1)
        listed = [(random.choice(outcomes), text) for text in texts]
        effect = [
            next((to for to, text in listed if url in matching[text]), outcomes[0]) for url in sorted(matching["*"])
        ]
        return make(*map(" ".join, listed)), effect

    for (one, before), (other, after) in itertools.product([rules() for _ in range(30)], repeat=2):
        assert_true_to(impact_between(one, other), zip(before, after, strict=True))
