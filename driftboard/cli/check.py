import argparse
import os
from pathlib import Path

from driftboard.cli.report import add_report_arguments, print_report
from driftboard.core.compare import compare
from driftboard.core.coverage import Area, Coverage
from driftboard.core.objects import DeclaredSide, LiveSide
from driftboard.core.translate import declared_side
from driftboard.policies.exports import read_export
from driftboard.policies.registry import SYSTEMS
from driftboard.terraform.files import read_terraform


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag in ("--state", "--plan", "--live"):
        parser.add_argument(flag, action="append", default=[])
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    declared, live, coverage = DeclaredSide(), LiveSide(), Coverage()
    for name in arguments.state + arguments.plan:
        declared.extend(declared_side(read_terraform(Path(name).read_bytes()).resources, name, SYSTEMS))
    for name in arguments.live:
        live.extend(read_export(Path(name).read_bytes()))
        coverage.add_read(Area())
    report = compare(declared, live, coverage, SYSTEMS, os.urandom(32))
    return print_report(report, arguments)
