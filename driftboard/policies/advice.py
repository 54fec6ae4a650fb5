"""Remediations that read the same in every policy system."""

import re
import shlex

from driftboard.core.documents import Document
from driftboard.core.objects import Declared
from driftboard.core.verdicts import Remediation, Way
from driftboard.policies import hcl

BOUND = re.compile(r"(~>|>=|>|=|)\s*v?(\d+(?:\.\d+){0,2})(?:-[\w.]+)?")


def command(*words: str) -> str:
    """A shell command in which every word stays one word."""
    return shlex.join(words)


def may_predate(declared: Declared | None, release: str) -> bool:
    """False only when a lock file or a plan shows that the provider is that release or a later one."""
    constraints = declared.provider_version.split(",") if declared else []
    floors = [_numbers(bound[2]) for constraint in constraints if (bound := BOUND.fullmatch(constraint.strip()))]
    return not floors or max(floors) < _numbers(release)


def restore_by_apply(declared: Declared, caution: str = "") -> Remediation:
    text = f"Run this where the code of {declared.state} lives, and read the plan before you approve it. {caution}"
    code = command("terraform", "apply", f"-target={declared.address}")
    return Remediation("restore-by-apply", Way.RESTORE, "Restore it with Terraform", text.strip(), code, "shell")


def adopt_in_code(declared: Declared, body: Document, caution: str = "", type_name: str = "") -> Remediation:
    """`body` is the whole resource as the cloud has it."""
    text = f"If the change is wanted, give {declared.address} these values."
    if declared.address != f"{declared.type}.{resource_name(declared)}":
        text += " It comes from a module, `count` or `for_each`, so change the inputs of this one instance."
    code = hcl.resource(type_name or declared.type, resource_name(declared), body)
    return Remediation("adopt-in-code", Way.ADOPT, "Adopt the change", f"{text} {caution}".strip(), code, "hcl")


def adopt_deletion(declared: Declared) -> Remediation:
    text = f"If it was meant to go, delete {declared.address} from the code, then take it out of the state."
    code = command("terraform", "state", "rm", declared.address)
    return Remediation("adopt-deletion", Way.ADOPT, "Accept that it is gone", text, code, "shell")


def adopt_by_import(type_name: str, name: str, import_id: str, body: Document, caution: str = "") -> Remediation:
    name = hcl.label(name)
    blocks = [hcl.block("import", {"to": hcl.Code(f"{type_name}.{name}"), "id": import_id})]
    blocks.append(hcl.resource(type_name, name, body))
    text = f"Add this to your code and apply. An import block needs Terraform 1.5 or later. {caution}".strip()
    return Remediation("adopt-by-import", Way.ADOPT, "Bring it under Terraform", text, "\n\n".join(blocks), "hcl")


def untaint(declared: Declared) -> Remediation:
    text = (
        "The next apply deletes this policy and creates another, which leaves a gap. "
        "Mend what made the last apply fail, then clear the mark."
    )
    code = command("terraform", "untaint", declared.address)
    return Remediation("untaint", Way.MEND, "Keep Terraform from replacing it", text, code, "shell")


def resource_name(declared: Declared) -> str:
    """`b` of `module.m["x.y"].a.b[0]`."""
    return _steps(declared.address)[-1]


def resource_type(address: str) -> str:
    """`a` of `module.m["x.y"].a.b[0]`."""
    return _steps(address)[-2]


def _steps(address: str) -> list[str]:
    return re.sub(r'\["(?:[^"\\]|\\.)*"\]|\[\d+\]', "", address).split(".")


def _numbers(version: str) -> tuple[int, ...]:
    return (*map(int, version.partition("-")[0].split(".")), 0, 0)[:3]
