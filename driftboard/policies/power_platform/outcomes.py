"""Which way a change of outcome goes, for one thing and for a list of rules in which the first match wins."""

import fnmatch
import functools
from typing import NamedTuple

from driftboard.core.verdicts import Impact
from driftboard.policies.power_platform.shape import BLOCKED, BUSINESS, IGNORE, NON_BUSINESS

# An ignored connector can be combined with both groups.
STRICTNESS = {"Allow": 0, IGNORE: 0, BUSINESS: 1, NON_BUSINESS: 1, BLOCKED: 2, "Block": 2, "Deny": 2}
# Each rule is tried against every other. Longer lists get no proof.
MAX_RULES = 200


class Match(NamedTuple):
    text: str  # in which `*` stands for anything
    outcome: str


Matches = tuple[Match, ...]


def move(before: str, after: str) -> Impact | None:
    """Between business and non-business is looser either way: it can now be combined with the other group."""
    if before == after:
        return None
    if before not in STRICTNESS or after not in STRICTNESS:
        return Impact.CHANGES
    return Impact.TIGHTENS if STRICTNESS[after] > STRICTNESS[before] else Impact.LOOSENS


def reachable(rules: Matches, fallback: str) -> Matches:
    """The rules that can match anything, down to a catch-all."""
    firsts: dict[str, Match] = {}
    for rule in (*rules, Match("*", fallback)):
        firsts.setdefault(rule.text, rule)
        if rule.text == "*":
            break
    return tuple(firsts.values())


@functools.lru_cache(maxsize=32)  # Asked once for each difference in a list.
def proved_direction(before: Matches, after: Matches) -> Impact | None:
    """Loosens if some address shows it. Tightens if some address shows that, and none can show the opposite."""
    if max(len(before), len(after)) > MAX_RULES:
        return None
    addresses = [rule.text.lower().replace("*", "\0") for rule in (*before, *after)]
    shown = {move(_outcome(before, address), _outcome(after, address)) for address in addresses}
    if Impact.LOOSENS in shown:
        return Impact.LOOSENS
    return Impact.TIGHTENS if Impact.TIGHTENS in shown and _can_only_tighten(before, after) else None


def _outcome(rules: Matches, address: str) -> str:
    return next(rule.outcome for rule in rules if fnmatch.fnmatchcase(address, _only_stars(rule.text)))


def _only_stars(text: str) -> str:
    return text.lower().replace("[", "[[]").replace("?", "[?]")


def _can_only_tighten(before: Matches, after: Matches) -> bool:
    """Two rules can both be an address's first match unless either also stands ahead of the other."""
    was_at = {rule.text: position for position, rule in enumerate(before)}
    is_at = {rule.text: position for position, rule in enumerate(after)}
    return all(
        move(old.outcome, new.outcome) in (None, Impact.TIGHTENS)
        for i, old in enumerate(before)
        for j, new in enumerate(after)
        if was_at.get(new.text, i) >= i and is_at.get(old.text, j) >= j
    )
