"""Resources of a version 4 state, and of `terraform show -json`."""

import json
from collections.abc import Iterator

from driftboard.core.documents import Document, Json
from driftboard.core.objects import Resource

AttributePath = tuple[str | int, ...]

FLAT = "it still has the flat attributes of Terraform 0.11: run `terraform apply -refresh-only`"


def state_resources(state: Document) -> Iterator[Resource]:
    for resource in state["resources"]:
        managed = resource["mode"] == "managed"
        name = ".".join(
            filter(
                None,
                [resource.get("module"), "" if managed else "data", resource["type"], checked_text(resource["name"])],
            )
        )
        for instance in resource.get("instances") or ():
            flat = instance.get("attributes_flat")
            yield Resource(
                name + _index(instance.get("index_key")),
                checked_text(resource["type"]),
                checked_values(instance["attributes"] if flat is None else flat),
                managed=managed,
                tainted=instance.get("status") == "tainted",
                deposed=bool(instance.get("deposed")),
                sensitive=tuple(tuple(map(_step, path)) for path in instance.get("sensitive_attributes") or ()),
                unreadable="" if flat is None else FLAT,
            )


def shown_resources(module: Document) -> Iterator[Resource]:
    for resource in module.get("resources", ()):
        yield Resource(
            checked_text(resource["address"]),
            checked_text(resource["type"]),
            checked_values(resource.get("values")),
            managed=resource["mode"] == "managed",
            tainted=bool(resource.get("tainted")),
            deposed=bool(resource.get("deposed_key")),
            sensitive=tuple(marked_paths(resource.get("sensitive_values"))),
        )
    for child in module.get("child_modules", ()):
        yield from shown_resources(child)


def marked_paths(marks: Json, path: AttributePath = ()) -> Iterator[AttributePath]:
    """`show -json` marks a value by `true` at the same path in a second tree."""
    if marks is True:
        yield path
    elif isinstance(marks, dict | list):
        for step, below in marks.items() if isinstance(marks, dict) else enumerate(marks):
            yield from marked_paths(below, (*path, step))


def checked_values(values: Json) -> Document:
    if not isinstance(values, dict):
        raise TypeError
    return values


def checked_text(text: Json) -> str:
    if not isinstance(text, str):
        raise TypeError
    return text


def _index(key: Json) -> str:
    if key is None:
        return ""
    return "[{}]".format(json.dumps(key, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{"))


def _step(step: Document) -> str | int:
    """An attribute is named directly. An index is a typed value, and a member of a set is its whole self."""
    value = step["value"]
    key = value["value"] if isinstance(value, dict) else value
    return key if isinstance(key, str | int) else ""
