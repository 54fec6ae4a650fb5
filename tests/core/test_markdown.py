import re
from random import Random

import pytest
from markdown_it import MarkdownIt

from driftboard.core import markdown

PIECES = [
    *"`*_[]()<>&|~$#!\\-+=.:@ \n\t",
    "```",
    "    ",
    "1",
    "a",
    "<b>",
    "&lt;",
    "http://a.b",
    "www.a.b",
    "a@b.c",
    "GH-1",
]
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def samples():
    random = Random(2)
    return ["".join(random.choices(PIECES, k=random.randint(1, 8))) + random.choice(["", "z"]) for _ in range(1500)]


def inline_parts(source):
    tokens = PARSER.parse(source)
    assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"]), source
    return tokens[1].children if tokens else []


def plain(words):
    return words.replace("\n", " ").replace("\t", " ").strip()


def test_text_is_shown_as_it_was_written():
    for words in samples():
        parts = inline_parts(markdown.text(words))
        assert {part.type for part in parts} <= {"text"}, words
        assert "".join(part.content for part in parts).replace(markdown.NO_WIDTH, "") == plain(words)


def test_prose_has_code_spans_and_no_other_markup():
    assert markdown.prose("Set `a_b` to *c*") == r"Set `a_b` to \*c\*"
    for words in samples():
        parts = inline_parts(markdown.prose(words))
        assert {part.type for part in parts} <= {"text", "code_inline"}, words


def test_nothing_gets_out_of_a_code_span_or_a_fence():
    for words in samples():
        (span,) = inline_parts(markdown.code(words))
        assert (span.type, span.content.strip()) == ("code_inline", plain(words))
        assert [token.type for token in PARSER.parse(markdown.fenced(words, "hcl"))] == ["fence"]


@pytest.mark.parametrize("words", ["@team", "a@example.com", "#12", "GH-12", "https://a.b", "www.a.b", ":tada:"])
def test_what_a_host_would_link_is_broken_up(words):
    (shown,) = inline_parts(markdown.text(words))
    assert not re.search(r"@\w|#\d|GH-|://|www\.|:\w+:", shown.content)


def test_text_stays_in_its_cell():
    assert PARSER.render("|a|b|\n|-|-|\n|" + markdown.text("x|y\n|z") + "|last|").count("<td>last</td>") == 1
