import argparse
import json
import os
from pathlib import Path

from driftboard.core.compare import compare
from driftboard.core.coverage import Area, Coverage
from driftboard.core.objects import DeclaredSide, LiveSide
from driftboard.core.output import report_json
from driftboard.core.translate import declared_side
from driftboard.policies.exports import read_export
from driftboard.policies.registry import SYSTEMS
from driftboard.terraform.files import read_terraform


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag in ("--state", "--plan", "--live"):
        parser.add_argument(flag, action="append", default=[])
    parser.add_argument("--format", choices=["json"], default="json")


def run(arguments: argparse.Namespace) -> int:
    declared, live, coverage = DeclaredSide(), LiveSide(), Coverage()
    for name in arguments.state + arguments.plan:
        declared.extend(declared_side(read_terraform(Path(name).read_bytes()).resources, name, SYSTEMS))
    for name in arguments.live:
        live.extend(read_export(Path(name).read_bytes()))
        coverage.add_read(Area())
    report = compare(declared, live, coverage, SYSTEMS, os.urandom(32))
    print(json.dumps(report_json(report), indent=2))
    return 2 if any(result.status.is_real for result in report.results) else 0
