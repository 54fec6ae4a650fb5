"""YAML read as the JSON that it stands for. A loader would make dates of times, and keep the last of two equal keys."""

import re
from collections.abc import Iterator

import yaml

from driftboard.core.documents import MAX_DEPTH, TOO_DEEP, Document, Json, parse_json
from driftboard.core.errors import InputError

MAX_YAML_CHARACTERS = 16 * 1024 * 1024
# As in YAML 1.2, so that the country `no` stays a string.
WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?)?")

Events = Iterator[yaml.Event]


def parse_yaml_values(text: str) -> list[Json]:
    """One value for each document that is not blank."""
    if len(text) > MAX_YAML_CHARACTERS:
        raise InputError(f"it is larger than the limit of {MAX_YAML_CHARACTERS // 2**20} MiB for YAML: use JSON")
    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        values = [_value(event, events, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        near = "".join(text.splitlines()[max(number - 1, 0) : number + 1])
        hint = ": put plain spaces in place of tabs and no-break spaces" if {"\t", "\xa0"} & set(near) else ""
        raise InputError(f"neither JSON nor valid YAML: {error.problem} at line {number + 1}{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError("neither JSON nor YAML: it holds characters that text does not") from None
    return [value for value in values if value is not None]


def _value(event: yaml.Event, events: Events, depth: int) -> Json:
    if isinstance(event, yaml.ScalarEvent):
        return _scalar(event)
    if isinstance(event, yaml.AliasEvent):
        raise InputError(f"it uses a YAML alias at line {_line(event)}: write the value out, or use JSON")
    if depth >= MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(event, yaml.SequenceStartEvent):
        return [_value(item, events, depth + 1) for item in _members(events)]
    return _mapping(events, depth)


def _mapping(events: Events, depth: int) -> Document:
    mapping: Document = {}
    for key in _members(events):
        if not isinstance(key, yaml.ScalarEvent):
            raise InputError(f"the key at line {_line(key)} is not text")
        if key.value in mapping:
            raise InputError(f"the key at line {_line(key)} is there twice: put a line `---` between two objects")
        mapping[key.value] = _value(next(events), events, depth + 1)
    return mapping


def _members(events: Events) -> Events:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event


def _scalar(event: yaml.ScalarEvent) -> Json:
    text = event.value
    if event.style or event.tag in ("!", "tag:yaml.org,2002:str"):
        return text
    return parse_json(text) if NUMBER.fullmatch(text) else WORDS.get(text.lower(), text)


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0
