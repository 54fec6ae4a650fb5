"""Values as they appear in a sentence."""

import json
from collections.abc import Iterable

from driftboard.core.documents import Json


def printable(text: str) -> str:
    """Text from a cloud or a state, without line breaks, terminal escapes or anything a database refuses."""
    return text if text.isprintable() else "".join(one if one.isprintable() else " " for one in text)


def one_line(text: str, limit: int = 300) -> str:
    return printable(text if len(text) <= limit else f"{text[: limit - 1]}…")


def brief(value: Json, limit: int = 80) -> str:
    return one_line(value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False), limit)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(values: Iterable[Json], most: int = 3) -> str:
    """As in "a, b and 4 more"."""
    words = [brief(value) for value in values]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
