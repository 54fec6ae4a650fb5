"""Hide what a state marks sensitive, after it has been compared in clear."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from driftboard.core.diff import Item, path_text
from driftboard.core.documents import EACH, Json, Place, canonical
from driftboard.core.objects import Declared, PolicyObject
from driftboard.core.verdicts import Change

MASK_START = "(sensitive "


class Mask:
    """Equal values get equal masks, so a change still shows. Without the key, a mask cannot be guessed back."""

    def __init__(self, key: bytes, places: Sequence[Place]) -> None:
        self.key = key
        # Rules may respell keys, so case is ignored.
        self.places = [tuple(step.lower() for step in place) for place in places]

    def value(self, value: Json) -> Json:
        return self._within(value, self.places)

    def policy(self, policy: PolicyObject) -> PolicyObject:
        document = self.value(policy.document)
        # The name for people is taken from the document, so it may be the very thing to hide.
        name_text = canonical(policy.name)
        hidden = name_text in canonical(policy.document) and name_text not in canonical(document)
        return replace(policy, document=document, name=policy.id.rpartition("/")[2] if hidden else policy.name)

    def declared(self, declared: Declared) -> Declared:
        return replace(
            declared,
            policy=self.policy(declared.policy),
            refreshed=declared.refreshed and self.policy(declared.refreshed),
            stored=declared.stored and self.policy(declared.stored),
        )

    def change(self, change: Change) -> Change:
        places, path = self.places, change.path
        for depth, step in enumerate(change.path):
            if () in places:
                path = change.path[:depth]  # Keys and identities inside a secret are secret too.
                break
            places = _below(places, EACH if isinstance(step, Item) else step)
        if not places:
            return change
        return change._replace(
            path=path,
            declared=self._within(change.declared, places),
            live=self._within(change.live, places),
            headline=change.headline if change.rule else f"A sensitive value in {path_text(path)} changed",
        )

    def _within(self, value: Json, places: list[Place]) -> Json:
        if not places or value is None or is_masked(value):
            return value
        if () in places:
            digest = hashlib.blake2b(canonical(value).encode(), key=self.key[:64], digest_size=6)
            return f"{MASK_START}{digest.hexdigest()})"
        if isinstance(value, dict):
            return {key: self._within(item, _below(places, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._within(item, _below(places, EACH)) for item in value]
        # A rule may have wrapped or unwrapped a lone list item.
        return self._within(value, _below(places, EACH))


def is_masked(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(MASK_START)


def _below(places: list[Place], step: str) -> list[Place]:
    return [place[1:] for place in places if place[0] in (EACH, step.lower())]
