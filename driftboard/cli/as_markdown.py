"""A report as a comment on a pull request."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from driftboard.cli import digest
from driftboard.core.markdown import code, fenced, prose, text
from driftboard.core.verdicts import Remediation, Report, Result
from driftboard.core.wording import count, listing, one_line

# GitHub takes 65,536 characters. Counting bytes errs on the safe side, and the rest is room for a pipeline's own words.
MAX_BYTES = 60_000
MOST_LISTED = 20


class Part(NamedTuple):
    noun: str
    gist: str
    details: str = ""


def report_markdown(report: Report, errors: list[str]) -> str:
    blocks = ["## Policy drift", f"**{digest.summary(report, errors)}**"]
    room = MAX_BYTES - 1_000  # for the heading, and for saying what was left out
    parts = list(_parts(report, errors))
    kept = 0
    while kept < len(parts) and _size(parts[kept].gist) <= room:
        room -= _size(parts[kept].gist)
        kept += 1
    shortened = 0
    for part in parts[:kept]:
        blocks.append(part.gist)
        if part.details and _size(part.details) <= room:
            room -= _size(part.details)
            blocks.append(part.details)
        elif part.details:
            shortened += 1
    left_out = [count(number, noun) for noun, number in Counter(part.noun for part in parts[kept:]).items()]
    if shortened:
        left_out.append(f"the details of {count(shortened, 'entry', 'entries')}")
    if left_out:
        blocks.append(f"*Left out to fit a comment: {listing(left_out, 9)}. `--format json` has everything.*")
    return "\n\n".join(blocks)


def _size(block: str) -> int:
    return len(block.encode()) + 2


def _parts(report: Report, errors: list[str]) -> Iterator[Part]:
    """What must not be missed comes first, since the end may be cut."""
    shown = digest.in_need_of_attention(report)
    if errors:
        yield Part("list of errors", _bullets([f"**Error:** {prose(one_line(error, 500))}" for error in errors]))
    if changes := digest.planned(report):
        rows = [f"{_name(result)}: {outcome}" for result, outcome in changes]
        yield Part("plan summary", f"**{digest.plan_summary(changes)}**", _bullets(rows, 100))
    for note in digest.other_notes(report, shown):
        yield Part("note", f"Note: {prose(one_line(note, 600))}")
    for result in shown:
        gist = f"### {digest.verdict(result).capitalize()}: {_name(result)}\n\n{text(result.headline)}"
        yield Part("drifted object", gist, "\n\n".join(filter(None, _details(result))))
    for reason, objects in digest.skipped_by_reason(report).items():
        names = [code(one_line(skipped.address or skipped.id)) for skipped in objects]
        gist = f"### Skipped: {count(len(objects), 'object')}\n\n{prose(one_line(reason, 600))}"
        yield Part("skipped group", gist, _bullets(names))
    for group in digest.noise(report):
        gist = f"### Cosmetic: {code(group.rule)}\n\n{prose(group.title)} ({count(len(group.results), 'object')})"
        inside = [_bullets([_name(result) for result in group.results]), *(_fix(group.fix) if group.fix else ())]
        yield Part("cosmetic rule", gist, _folded("Objects and fix", inside))


def _details(result: Result) -> Iterator[str]:
    if result.apply_impact:
        yield f"**Applying the plan {digest.APPLYING[result.apply_impact]}.**"
    yield _bullets(
        [
            f"**{change.impact}**: {text(change.headline)}"
            + "".join(f"\n  - {label} {code(value)}" for label, value in digest.sides(change))
            for change in result.semantic_changes
        ]
    )
    yield from (f"Note: {prose(note)}" for note in result.notes)
    rows = [f"{label}: {code(value)}" for label, value in digest.facts(result)]
    for rule, explained in digest.by_rule(result).items():
        rows.append(f"{count(len(explained), 'cosmetic difference')}: {prose(explained[0].headline)} ({code(rule)})")
    fixes = [block for fix in digest.fixes(result) for block in _fix(fix)]
    yield _folded("Details and fixes" if fixes else "Details", [_bullets(rows), *fixes])


def _fix(fix: Remediation) -> Iterator[str]:
    yield f"#### {prose(fix.title)}"
    yield prose(fix.text)
    if fix.code:
        yield fenced(fix.code, fix.language)


def _name(result: Result) -> str:
    return code(one_line(digest.name(result)))


def _bullets(rows: list[str], most: int = MOST_LISTED) -> str:
    rest = [f"and {len(rows) - most:,} more"] if len(rows) > most else []
    return "\n".join(f"- {row}" for row in (*rows[:most], *rest))


def _folded(title: str, blocks: Iterable[str]) -> str:
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])
