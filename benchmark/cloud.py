"""The fake clouds in a process of their own, so that their work is not counted as Driftboard's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import NamedTuple

from benchmark.estates.estate import Estate
from driftboard.core.documents import Document
from tests.support.fake_cloud import FakeCloud

LATENCY = 0.05
SECRETS = ("client_secret", "credentials")


class Clouds(NamedTuple):
    estate: Estate
    settings: dict[str, Document]  # by kind
    control: Connection

    def take_calls(self) -> int:
        """Since the last time, sign-in included."""
        self.control.send(True)
        return int(self.control.recv())

    def tenant(self, slug: str) -> str:
        """As TOML."""
        lines = ["[[tenant]]", f'slug = "{slug}"', f'name = "{slug}"']
        for kind, settings in self.settings.items():
            lines += ["[[tenant.cloud]]", f'name = "{kind}"', f'kind = "{kind}"']
            for key, value in settings.items():
                lines.append(
                    f"{key} = {{ file = {json.dumps(value)} }}" if key in SECRETS else f"{key} = {json.dumps(value)}"
                )
        lines += [
            "[[tenant.state]]",
            'name = "terraform"',
            'kind = "local"',
            f"path = {json.dumps(str(self.estate.states))}",
        ]
        return "\n".join(lines) + "\n"


@contextmanager
def serving(estate: Estate, latency: float = LATENCY) -> Iterator[Clouds]:
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(estate, latency, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        yield Clouds(estate, ours.recv(), ours)
    finally:
        ours.send(False)
        process.join()


def _serve(estate: Estate, latency: float, control: Connection) -> None:
    with FakeCloud(latency=latency) as cloud:
        cloud.put(*json.loads(estate.hierarchy.read_bytes()), *json.loads(estate.live.read_bytes()))
        settings = {kind: cloud.settings(kind) for kind in ("azure", "gcp")}
        for values in settings.values():
            for key in values.keys() & SECRETS:
                (estate.folder / key).write_text(values[key])
                values[key] = str(estate.folder / key)
        control.send(settings)
        while control.recv():
            control.send(len(cloud.requests))
            cloud.requests.clear()
