import json
from pathlib import Path

import pytest

from tests.core.toy import with_toys  # noqa: F401


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Writes a file in the working folder, which starts empty."""
    monkeypatch.chdir(tmp_path)

    def put(name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    return put
