import pytest

from driftboard.core.objects import Declared, PolicyObject
from driftboard.policies import advice, hcl


def declared(address="a.b", provider_version=""):
    return Declared(PolicyObject("toy/gate", "id", {}), address, "a", "main", provider_version=provider_version)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ('say "hi"\\\n', r'"say \"hi\"\\\n"'),
        ('${file("x")} %{ if true }', r'"$${file(\"x\")} %%{ if true }"'),
        ("é\x1b\u2028", r'"é\U0000001b\U00002028"'),
    ],
)
def test_text_stays_text(text, written):
    assert hcl.string(text) == written


def test_keys_that_are_no_identifiers_are_quoted():
    assert hcl.expression({"for": 1, "a.b": None, "c": True}) == '{\n  "for" = 1\n  "a.b" = null\n  c     = true\n}'


def test_a_resource_has_its_arguments_then_its_blocks():
    body = {"rule": hcl.Blocks([{"x": [1, 2]}, {}]), "unset": None, "name": "n", "policy": hcl.Encoded({})}
    assert hcl.resource("a", "b", body).split("\n") == [
        'resource "a" "b" {',
        '  name   = "n"',
        "  policy = jsonencode({})",
        "",
        "  rule {",
        "    x = [1, 2]",
        "  }",
        "",
        "  rule {}",
        "}",
    ]


@pytest.mark.parametrize(
    ("text", "name"), [("Deny public IP!", "deny_public_ip"), ("1st", "policy_1st"), ("é", "policy")]
)
def test_any_text_makes_a_resource_name(text, name):
    assert hcl.label(text) == name


def test_a_resources_name_is_found_among_modules_and_keys():
    assert advice.resource_name(declared('module.m["x.y"].a.b["c.\\"]d"]')) == "b"


@pytest.mark.parametrize(
    ("version", "may"),
    [("", True), ("2.8.9", True), ("2.9.0", False), ("2.10.0", False), ("~> 4.0", False), (">= 2.0, < 5.0", True)],
)
def test_an_upgrade_is_advised_only_where_the_provider_may_be_older(version, may):
    assert advice.may_predate(declared(provider_version=version), "2.9.0") == may


def test_a_keyword_is_quoted_as_a_key_and_not_as_an_argument():
    assert hcl.block("selectors", {"in": {"in": 1}}) == 'selectors {\n  in = {\n    "in" = 1\n  }\n}'
