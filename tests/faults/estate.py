"""A tenant's cloud and states, the people who change them, and the truth about each object at each moment."""

import json
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from tests.support.cases import state_of
from tests.support.fake_cloud import FakeCloud, samples
from tests.support.tenants import resource_of

STATES = ("network", "security")
STEPS_TO_REPLACE = 8  # long enough for a scan to find the object on neither side


def now():
    return datetime.now(UTC)


class Move(NamedTuple):
    """A change to one object, which took effect at some moment from `began` to `ended`."""

    began: datetime
    ended: datetime
    truth: str | None  # the status of the drift that it leaves
    taken_over: bool


def edited(live, **properties):
    return live | {"properties": live["properties"] | properties}


def loosened(live):
    if "policyRule" in live["properties"]:
        return edited(live, policyRule=live["properties"]["policyRule"] | {"then": {"effect": "audit"}})
    return edited(live, enforcementMode="DoNotEnforce")


class Estate:
    def __init__(self, slug, folder, chance):
        self.slug, self.folder, self.chance = slug, folder / slug, chance
        self.folder.mkdir(parents=True)
        self.cloud, self.numbers = FakeCloud(page_size=3), count(1)
        self.code, self.home, self.held = {}, {}, {}  # by name: what the code asks for, its state, and what that holds
        self.moves, self.locks, self.writes = {}, [], []  # the last two as (start, end)
        self.broken = self.applying = None
        for number in range(6):
            for live in samples.definition(f"definition-{number}"), samples.assignment(f"assignment-{number}"):
                self._declare(live, STATES[number % 2])
                self.cloud.put(live)
        self.from_the_start = list(self.code)
        for state in STATES:
            self.save(state)

    def close(self):
        self.cloud.close()

    def toml(self):
        cloud = self.cloud.settings("azure", client_secret=None) | {"name": "azure", "kind": "azure"}
        return "\n".join(
            [
                f'[[tenant]]\nslug = "{self.slug}"\nscan_every = "1s"',
                f'[[tenant.state]]\nname = "local"\nkind = "local"\npath = "{self.slug}/*.tfstate"',
                '[[tenant.cloud]]\nclient_secret = { env = "CLOUD_SECRET" }',
                *(f"{key} = {json.dumps(value)}" for key, value in cloud.items()),
            ]
        )

    def truth(self):
        return {name: moves[-1].truth for name, moves in self.moves.items() if moves[-1].truth}

    def moves_in_force(self, name, start, end):
        """Those whose outcome a read from `start` to `end` may have seen. None stands for the time before the first."""
        moves = self.moves.get(name, [])
        return [
            move
            for move, following in zip([None, *moves], [*moves, None], strict=True)
            if (not move or move.began <= end) and (not following or following.ended >= start)
        ]

    def was_busy(self, start, end):
        """Whether a state was locked or written, which holds its findings for the next scan."""
        return any(began <= end and ended >= start for began, ended in self.locks + self.writes)

    def save(self, state):
        resources = [resource_of(live) for name, live in self.held.items() if self.home[name] == state]
        text = json.dumps(state_of(*resources, serial=next(self.numbers)))
        (self.folder / "next").write_text(text[: len(text) // 2] if state == self.broken else text)
        began = now()
        (self.folder / "next").replace(self.folder / f"{state}.tfstate")
        self.writes.append((began, now()))

    def step(self):
        """The next step of the apply that is under way, or else something that a person does."""
        if self.applying:
            self.applying = self.applying if next(self.applying, False) else None
            return
        name = self.chance.choice([*self.from_the_start, "hole-1", "hole-2", "hole-3"])
        last = self.moves[name][-1] if name in self.moves else None
        if name not in self.code:
            self._toggle_hole(name, last)
        elif last and last.taken_over:
            self.applying = self._apply(self._restore, name)
        elif last and last.truth:
            self.chance.choice([self._undo, self._undo, self._delete, self._refresh])(name)
        elif self.chance.random() < 0.3:
            self.applying = self._apply(self.chance.choice([self._update, self._replace, self._create]), name)
        else:
            self.chance.choice([self._loosen, self._loosen, self._delete, self._undo])(name)

    def finish(self):
        while self.applying:
            self.step()

    def _declare(self, live, state):
        name = live["name"]
        self.code[name], self.held[name], self.home[name] = live, live, state

    def _move(self, name, truth, change, argument, taken_over=False):
        began = now()
        change(argument)
        self.moves.setdefault(name, []).append(Move(began, now(), truth, taken_over))

    def _toggle_hole(self, name, last):
        truth, change = (None, self.cloud.delete) if last and last.truth else ("unmanaged", self.cloud.put)
        self._move(name, truth, change, samples.exemption(name))

    def _loosen(self, name):
        self._move(name, "semantic", self.cloud.put, loosened(self.code[name]))

    def _delete(self, name):
        self._move(name, "missing", self.cloud.delete, self.code[name])

    def _undo(self, name):
        """The portal leaves its stamps, which are noise."""
        stamps = {"updatedOn": now().isoformat()}
        self._move(name, None, self.cloud.put, edited(self.code[name], metadata=stamps))

    def _refresh(self, name):
        if self.moves[name][-1].truth == "semantic":
            self.held[name] = loosened(self.code[name])
            self._move(name, "semantic", self.save, self.home[name], taken_over=True)

    def _apply(self, work, name):
        lock, locked = self.folder / f".{self.home[name]}.tfstate.lock.info", now()
        lock.write_text(json.dumps({"Operation": "OperationTypeApply", "Created": locked.isoformat()}))
        for _ in work(name):
            yield True
        self.save(self.home[name])
        yield True
        lock.unlink()
        self.locks.append((locked, now()))

    def _restore(self, name):
        self.held[name] = self.code[name]
        yield self._move(name, None, self.cloud.put, self.code[name])

    def _update(self, name):
        self.code[name] = edited(self.code[name], description=f"Revision {next(self.numbers)}")
        yield from self._restore(name)

    def _replace(self, name):
        yield self.cloud.delete(self.held.pop(name))
        self.save(self.home[name])
        yield from range(STEPS_TO_REPLACE)
        yield from self._restore(name)

    def _create(self, name):
        self._declare(live := samples.assignment(f"new-{next(self.numbers)}"), self.home[name])
        yield self.cloud.put(live)
