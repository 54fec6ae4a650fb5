"""A report for a person at a terminal."""

import textwrap
from collections.abc import Iterator

from driftboard.cli import digest
from driftboard.cli.terminal import Style
from driftboard.core.verdicts import Impact, Remediation, Report, Result, Severity
from driftboard.core.wording import count

Line = tuple[str, Style]

WIDTH = 116
MOST_LISTED = 20
BLANK = ("", Style.PLAIN)
SEVERITY_STYLES = {Severity.HIGH: Style.RED, Severity.MEDIUM: Style.YELLOW}


def report_lines(report: Report, errors: list[str]) -> list[Line]:
    shown = digest.in_need_of_attention(report)
    sections = [*map(_result, shown), *map(_noise, digest.noise(report)), _skipped(report), _plan(report)]
    sections.append(line for note in digest.other_notes(report, shown) for line in wrapped(f"Note: {note}", 0))
    lines = [line for section in map(list, sections) if section for line in (*section, BLANK)]
    is_quiet = not (errors or report.skipped or any(result.status.is_real for result in shown))
    return [*lines, (digest.summary(report, errors), Style.GREEN if is_quiet else Style.BOLD)]


def wrapped(text: str, indent: int, style: Style = Style.PLAIN) -> Iterator[Line]:
    for line in textwrap.wrap(text, WIDTH - indent, break_long_words=False, break_on_hyphens=False):
        yield " " * indent + line, style


def _result(result: Result) -> Iterator[Line]:
    style = SEVERITY_STYLES.get(result.severity, Style.BOLD) if result.severity else Style.BOLD
    yield f"[{digest.verdict(result)}] {digest.name(result)}", style
    yield from wrapped(result.headline, 2, Style.BOLD)
    for label, value in digest.facts(result):
        yield f"  {label}: {value}", Style.DIM
    if result.apply_impact:
        yield f"  Applying the plan {digest.APPLYING[result.apply_impact]}", _apply_style(result)
    yield from _changes(result)
    for note in result.notes:
        yield from wrapped(f"Note: {note}", 2)
    for fix in digest.fixes(result):
        yield BLANK
        yield from _fix(fix)


def _changes(result: Result) -> Iterator[Line]:
    changes = result.semantic_changes
    for change in changes[:MOST_LISTED]:
        if len(changes) > 1:
            yield f"  * {change.impact}: {change.headline}", Style.PLAIN
        for label, value in digest.sides(change):
            yield f"      {label:<8}  {value}", Style.DIM if label == "at" else Style.PLAIN
    if len(changes) > MOST_LISTED:
        yield f"  * and {count(len(changes) - MOST_LISTED, 'more change')}: see --format json", Style.PLAIN
    for rule, explained in digest.by_rule(result).items():
        yield f"  ~ {count(len(explained), 'cosmetic difference')}: {explained[0].headline} ({rule})", Style.DIM


def _fix(fix: Remediation) -> Iterator[Line]:
    yield f"  Fix: {fix.title}", Style.BOLD
    yield from wrapped(fix.text, 4)
    # Indenting a script would change its strings, and hide the end of a here-document.
    indent = "" if "\n" in fix.code and fix.language != "hcl" else " " * 6
    for line in fix.code.split("\n") if fix.code else ():
        yield line and indent + line, Style.CYAN


def _noise(group: digest.Noise) -> Iterator[Line]:
    yield f"[cosmetic] {group.title} ({group.rule})", Style.BOLD
    yield from _names([digest.name(result) for result in group.results], 5)
    if group.fix:
        yield from _fix(group.fix)


def _skipped(report: Report) -> Iterator[Line]:
    for reason, objects in digest.skipped_by_reason(report).items():
        yield f"[skipped] {reason}", Style.YELLOW
        yield from _names([skipped.address or skipped.id for skipped in objects], MOST_LISTED)


def _plan(report: Report) -> Iterator[Line]:
    if changes := digest.planned(report):
        yield digest.plan_summary(changes), Style.BOLD
        for result, outcome in changes:
            yield f"  {digest.name(result)}: {outcome}", _apply_style(result)


def _apply_style(result: Result) -> Style:
    if result.apply_impact is Impact.LOOSENS:
        return Style.RED
    return Style.PLAIN if result.apply_impact else Style.DIM


def _names(names: list[str], most: int) -> Iterator[Line]:
    for name in names[:most]:
        yield f"  {name}", Style.PLAIN
    if len(names) > most:
        yield f"  and {len(names) - most:,} more: see --format json", Style.DIM
