"""Telling which member of a set is which."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from driftboard.core.documents import Document, Json, as_set, canonical
from driftboard.core.system import Pair
from driftboard.policies.azure import ids
from driftboard.policies.azure.documents import MEMBERS, REFERENCE

GENERATED = re.compile(r"\d{8,20}")


def members_of(document: Json) -> list[Document]:
    members = document.get(MEMBERS)
    return [member for member in members if isinstance(member, dict)] if isinstance(members, list) else []


def is_generated(reference: Json) -> bool:
    """Azure gives a member that has no reference id a long number."""
    return isinstance(reference, str) and bool(GENERATED.fullmatch(reference))


def definition_of(member: Document) -> str:
    return str(member.get("policyDefinitionId", "")).lower()


def identity(member: Document) -> str:
    reference = member.get(REFERENCE)
    return str(reference) if reference and not is_generated(reference) else ids.last_name(definition_of(member))


def with_partners(document: Document, pair: Pair, change: Callable[[Document, Document | None], Document]) -> Document:
    """One side, with each member changed in view of the same member on the other side."""
    own = members_of(document)
    if not own:
        return document
    found = partners(own, members_of(other_side(document, pair)))
    changed = {id(member): change(member, found.get(index)) for index, member in enumerate(own)}
    return document | {MEMBERS: [changed.get(id(member), member) for member in document[MEMBERS]]}


def other_side(document: Document, pair: Pair) -> Document:
    return pair.live if document is pair.declared else pair.declared


def partners(own: list[Document], others: list[Document]) -> dict[int, Document]:
    """By reference id. Members without a chosen one go by their definition and values, and then by definition."""
    found: dict[int, Document] = {}
    taken: set[int] = set()
    for key in (lambda member: str(member.get(REFERENCE, "")), _by_groups, _by_values, _by_definition):
        free: dict[Hashable, deque[Document]] = defaultdict(deque)
        for other in others:
            if id(other) not in taken and (name := key(other)):
                free[name].append(other)
        for index, member in enumerate(own):
            if index not in found and (waiting := free.get(key(member))):
                found[index] = waiting.popleft()
                taken.add(id(found[index]))
    return found


def _by_definition(member: Document) -> str:
    return "" if member.get(REFERENCE) and not is_generated(member[REFERENCE]) else definition_of(member)


def _by_values(member: Document) -> str:
    name = _by_definition(member)
    return name and name + canonical(member.get("parameters") or {})


def _by_groups(member: Document) -> str:
    name = _by_values(member)
    return name and name + canonical(as_set(member.get("groupNames") or []))
