"""Provider versions from `.terraform.lock.hcl`."""

import re

from driftboard.terraform.plan import type_prefix

LOCK_FILE = ".terraform.lock.hcl"

# Terraform writes the file itself, one attribute a line.
PROVIDER = re.compile(r'^provider\s+"([^"]+)"\s*\{[^{}]*?^\s*version\s*=\s*"([^"]+)"', re.MULTILINE)


def provider_versions(lock: bytes) -> dict[str, str]:
    """Versions by the first word of a provider's resource types."""
    return {type_prefix(name): version for name, version in PROVIDER.findall(lock.decode("utf-8-sig", "replace"))}
