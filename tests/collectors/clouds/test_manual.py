import re
import tomllib
from pathlib import Path

import pytest

from driftboard.collectors.clouds.registry import CLOUDS

MANUAL = (Path(__file__).parents[3] / "docs" / "clouds.md").read_text(encoding="utf-8")
EXAMPLES = [tomllib.loads(block)["tenant"]["cloud"][0] for block in re.findall(r"```toml\n(.*?)```", MANUAL, re.S)]


@pytest.mark.parametrize("kind", CLOUDS)
def test_each_kind_has_a_valid_example_and_each_setting_is_named(kind):
    model = CLOUDS[kind].settings_model
    [example] = [example for example in EXAMPLES if example["kind"] == kind]
    settings = {key: value for key, value in example.items() if key not in ("name", "kind")}
    model(**settings | {key: "unresolved" for key in model.secret_fields() if key in settings})
    assert [name for name in model.model_fields if f"`{name}`" not in MANUAL] == []
