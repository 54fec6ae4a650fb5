import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.services import TOOLS, program


def read_card(request):
    """The faults, links and text that Microsoft's `adaptivecards` finds in a request to Teams."""
    if not (TOOLS / "node_modules/adaptivecards").exists():
        pytest.skip("adaptivecards is not installed")
    [attachment] = request.json["attachments"]
    done = subprocess.run(
        [program("node"), Path(__file__).with_name("read_card.js")],
        input=json.dumps(attachment["content"]),
        env=os.environ | {"NODE_PATH": str(TOOLS / "node_modules")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
