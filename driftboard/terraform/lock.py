"""Provider versions from `.terraform.lock.hcl`."""

import re
from pathlib import Path

from driftboard.terraform.plan import type_prefix

LOCK_FILE = ".terraform.lock.hcl"
WORKSPACES_FOLDER = "terraform.tfstate.d"

# Terraform writes the file itself, one attribute a line.
PROVIDER = re.compile(r'^provider\s+"([^"]+)"\s*\{[^{}]*?^\s*version\s*=\s*"([^"]+)"', re.MULTILINE)


def lock_files_of(state: Path) -> list[Path]:
    """Where it may be, nearest first: beside the state or, for a workspace, in the code's folder."""
    above = state.absolute().parent.parent
    return [state.parent / LOCK_FILE, *([above.with_name(LOCK_FILE)] if above.name == WORKSPACES_FOLDER else [])]


def provider_versions(lock: bytes) -> dict[str, str]:
    """Versions by the first word of a provider's resource types."""
    return {type_prefix(name): version for name, version in PROVIDER.findall(lock.decode("utf-8-sig", "replace"))}
