"""What the measures share: a scratch folder, estates that are made once, and timed commands."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from typing import NamedTuple

from benchmark import stopwatch
from benchmark.cloud import Clouds
from benchmark.estates import generate
from benchmark.estates.estate import Estate
from tests.support.site import DRIFTBOARD, Site

SMALL, USUAL, LARGE = 25, 5_000, 50_000
DRIFT_FOUND = 2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def typical(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


@dataclass
class Bench:
    folder: Path
    terraform: str | None = None  # the command that times Terraform's side
    _estates: dict[tuple[generate.Maker, int], Estate] = field(default_factory=dict)

    def estate(self, size: int, make: generate.Maker = generate.teams) -> Estate:
        if (make, size) not in self._estates:
            self._estates[make, size] = make(self._new_folder(), size)
        return self._estates[make, size]

    def site(self, **env: str) -> Site:
        return Site(self._new_folder(), DRIFTBOARD_LOG_LEVEL="ERROR", **env)

    def timed(self, command: Sequence[object], env: Mapping[str, str] | None = None) -> tuple[Cost, bytes]:
        """With what it printed."""
        figures, output = self.folder / "cost.json", self.folder / "output"
        with output.open("wb") as file:
            words = [sys.executable, stopwatch.__file__, figures, *command]
            done = subprocess.run(list(map(str, words)), env=env, stdout=file)
        if done.returncode != DRIFT_FOUND:
            done.check_returncode()
        return Cost(*json.loads(figures.read_text())), output.read_bytes()

    def check(self, estate: Estate) -> Cost:
        live = [path for path in (estate.live, estate.hierarchy) if path.exists()]
        cost, report = self.timed([*DRIFTBOARD, "check", "--state", estate.states, "--live", *live, "--format=json"])
        estate.verify(json.loads(report))
        return cost

    def new_installation(self, clouds: Clouds, **env: str) -> Site:
        """With one tenant, acme, that has never been scanned."""
        site = self.site(**env)
        site.load(clouds.tenant("acme"))
        return site

    def scan(self, site: Site, estate: Estate) -> Cost:
        cost, report = self.timed([*DRIFTBOARD, "scan", "acme", "--format=json"], site.env)
        estate.verify(json.loads(report))
        return cost

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.folder))
