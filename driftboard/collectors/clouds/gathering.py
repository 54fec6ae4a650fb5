"""Many list calls made side by side and put together, so that one that fails never ends the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from driftboard.collectors.base import CloudReading, Gap, ReadError
from driftboard.collectors.reader import StatusError
from driftboard.core.coverage import Area
from driftboard.core.documents import Document
from driftboard.core.errors import InputError
from driftboard.core.objects import LiveSide
from driftboard.core.translate import live_side
from driftboard.policies.registry import SYSTEMS

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


class Listing(NamedTuple):
    """One list that is read whole or not at all."""

    what: str  # for people
    areas: Sequence[Area]
    fetch: Callable[[], list[Document]]


def in_parallel(work: Callable[[Job], Outcome], jobs: Iterable[Job], workers: int) -> list[Outcome | ReadError]:
    """Each job's outcome, in the order of the jobs."""

    def attempt(job: Job) -> Outcome | ReadError:
        try:
            return work(job)
        except ReadError as error:
            return error

    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(attempt, jobs))  # when one raises, `map` cancels those that have not begun


def gather(reading: CloudReading, listings: Sequence[Listing], workers: int) -> None:
    outcomes = in_parallel(lambda listing: translated(listing.fetch()), listings, workers)
    for listing, outcome in zip(listings, outcomes, strict=True):
        if isinstance(outcome, ReadError):
            reading.gaps += [gap(area, listing.what, outcome) for area in listing.areas]
        else:
            reading.live.extend(outcome)
            reading.read += listing.areas


def translated(items: list[Document]) -> LiveSide:
    try:
        return live_side(items, SYSTEMS)
    except InputError as error:
        raise ReadError(str(error)) from None


def gap(area: Area, what: str, error: ReadError) -> Gap:
    return Gap(area, f"{what}: {error}")


@contextmanager
def needing(permission: str) -> Iterator[None]:
    """Says what to grant when the call is denied."""
    try:
        yield
    except StatusError as error:
        if error.status != 403:
            raise
        raise ReadError(f"it needs {permission} ({error})") from None


def finished(reading: CloudReading) -> CloudReading:
    if reading.gaps and not reading.read and not reading.live.objects:
        raise ReadError(reading.gaps[0].reason)
    # Scopes may overlap, and a list that moves while it is paged may give an object twice.
    reading.live.objects = list({(policy.kind, policy.id.lower()): policy for policy in reading.live.objects}.values())
    return reading
