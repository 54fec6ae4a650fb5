from pathlib import Path

import pytest

from driftboard.policies.registry import SYSTEMS
from tests.support.cases import run_cli

RULE = SYSTEMS.rules["azure/metadata-stamps"]


@pytest.fixture(autouse=True)
def with_toys():
    """The real rules alone."""


def test_the_catalogue_in_the_docs_is_up_to_date():
    page = Path(__file__).parents[2] / "docs" / "rules.md"
    current = run_cli("rules", "--format", "markdown").out
    assert page.read_text(encoding="utf-8") == current, "run: driftboard rules --format markdown > docs/rules.md"


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
def test_every_rule_is_listed(output):
    out = run_cli("rules", "--format", output).out
    assert [rule for rule in SYSTEMS.rules if rule not in out] == []


def test_one_rule_is_shown_with_its_evidence_and_examples():
    assert RULE.evidence in run_cli("rules", RULE.id).out
    shown = run_cli("rules", RULE.id, "--format", "json").json
    assert (shown["id"], shown["near_miss"]["live"]) == (RULE.id, RULE.near_miss[1])
    assert "azure/definition" in shown["kinds"]


def test_a_mistyped_id_gets_a_suggestion():
    run = run_cli("rules", "azure/metadata-stamp")
    assert (run.code, run.out) == (1, "")
    assert "did you mean azure/metadata-stamps?" in run.err
