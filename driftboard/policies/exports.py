"""Files of live objects, as an API or a vendor's command line prints them."""

from collections.abc import Iterator

from driftboard.core.documents import Json, check_size, parse_json
from driftboard.core.errors import InputError
from driftboard.core.objects import LiveSide
from driftboard.core.translate import live_side
from driftboard.policies.registry import SYSTEMS

# Keys under which a reply holds its list.
ENVELOPES = ("value", "data", "policies", "customConstraints", "projects", "folders")


def read_export(data: bytes) -> LiveSide:
    check_size(len(data))
    return live_side(_items(parse_json(data)), SYSTEMS)


def _items(content: Json) -> Iterator[Json]:
    if isinstance(content, list):
        for part in content:
            yield from _items(part)
    elif isinstance(content, dict) and (key := next((k for k in ENVELOPES if isinstance(content.get(k), list)), None)):
        yield from content[key]
    elif content != {}:
        if content is None:
            raise InputError("it is empty")
        yield content
