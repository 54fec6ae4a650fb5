"""Policies as plain JSON, and edits at named places that leave the original alone."""

import json
import re
from collections.abc import Callable
from operator import is_not
from typing import Any, Final

from driftboard.core.errors import InputError

Json = Any
Document = dict[str, Any]
# Keys from the top of a document. EACH stands for every item of a list, or every value of an object.
Place = tuple[str, ...]

EACH: Final = "*"
# Stands in a plan's values for what Terraform cannot tell yet.
UNKNOWN: Final = "(known after apply)"
# Returned by an edit to remove the value.
DROP: Final = object()

MAX_FILE_BYTES: Final = 256 * 1024 * 1024
MAX_DEPTH: Final = 100
TOO_DEEP: Final = f"it is nested more than {MAX_DEPTH} levels deep"

# One text for each JSON value. Compare these, since Python holds True equal to 1.
canonical: Callable[[Json], str] = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def same(one: Json, other: Json) -> bool:
    return one is other or (one == other and _spelled_alike(one, other))


def _spelled_alike(one: Json, other: Json) -> bool:
    """Of two values that are equal to Python, only the numbers and booleans can be different JSON."""
    if isinstance(one, dict):
        for key, item in one.items():
            if type(item) is not str and item is not other[key] and not _spelled_alike(item, other[key]):
                return False
        return True
    if isinstance(one, (list, tuple)):
        return all(map(_spelled_alike, one, other))
    return one is other or isinstance(one, str) or repr(one) == repr(other)


def as_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError("not UTF-8 or UTF-16 text: save it as UTF-8") from None


def parse_json(data: bytes | str) -> Json:
    try:
        return _DECODER.decode(as_text(data) if isinstance(data, bytes) else data)
    except (ValueError, RecursionError) as error:
        raise _json_fault(error) from None


def parse_json_values(text: str) -> list[Json]:
    """Values one after another, as a shell loop or jq appends them."""
    values, position = [], 0
    try:
        while start := _VALUE_START.search(text, position):
            value, position = _DECODER.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise _json_fault(error) from None
    return values


def _json_fault(error: ValueError | RecursionError) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(TOO_DEEP)
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"not valid JSON: {error}")
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return InputError("not valid JSON: it is cut short")
    return InputError(f"not valid JSON: {_cause(error)} at line {error.lineno}, column {error.colno}")


def _cause(error: json.JSONDecodeError) -> str:
    if error.doc.startswith("[command]"):
        return "a line that the wrapper of setup-terraform adds (set `terraform_wrapper: false`)"
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "a comment"
    if error.doc.startswith("```", error.pos):
        return "a Markdown fence"
    if error.doc.startswith(("]", "}"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        return "a comma before the closing bracket"
    return error.msg.removesuffix(" at")


def _finite(text: str) -> float:
    number = float(text)
    if number - number != 0:
        raise ValueError(f"{text[:20]} is not a number that JSON can hold")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
# Each appended file may bring its own byte order mark.
_VALUE_START = re.compile(r"[^\s\ufeff]")


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")


def check_depth(document: Document) -> None:
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise InputError(TOO_DEEP)


def dig(value: Json, *keys: str) -> Json:
    """The value under the keys, or None."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def edit(value: Json, place: Place, change: Callable[[Json], Json]) -> Json:
    """Apply `change` wherever `place` exists. Copies only what it alters, and returns `value` itself if nothing."""
    if not place:
        changed = change(value)
        return value if changed is value or same(changed, value) else changed
    step, rest = place[0], place[1:]
    if isinstance(value, dict):
        edited = value
        for key in value if step == EACH else (step,) if step in value else ():
            if (new := edit(value[key], rest, change)) is not value[key]:
                edited = dict(value) if edited is value else edited
                edited[key] = new
                if new is DROP:
                    del edited[key]
        return edited
    if isinstance(value, list) and step == EACH:
        items = [edit(item, rest, change) for item in value]
        if any(map(is_not, items, value)):
            return [item for item in items if item is not DROP]
    return value


def drop(value: Json, place: Place, when: Callable[[Json], bool] = lambda _: True) -> Json:
    return edit(value, place, lambda found: DROP if when(found) else found)


def in_order(items: Json) -> Json:
    """A list in one fixed order. Anything else is left as it is."""
    return sorted(items, key=canonical) if isinstance(items, list) and len(items) > 1 else items


def as_set(items: Json) -> Json:
    """A list in one fixed order and without repeats. Anything else is left as it is."""
    if not isinstance(items, list) or len(items) < 2:
        return items
    by_text = {canonical(item): item for item in items}
    return [by_text[text] for text in sorted(by_text)]


def holds_unknown(value: Json) -> bool:
    return UNKNOWN in canonical(value)
