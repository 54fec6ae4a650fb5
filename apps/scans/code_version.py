import hashlib
from functools import cache
from pathlib import Path

import apps
import driftboard


@cache
def code_version() -> str:
    """Changes with any of Driftboard's code, so that nothing worked out by other rules is used again."""
    digest = hashlib.sha256()
    for package in (driftboard, apps):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
