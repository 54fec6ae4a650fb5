"""What a cloud collector and a state backend offer to a scan."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from driftboard.collectors.settings import Settings
from driftboard.core.coverage import Area
from driftboard.core.objects import LiveSide

S = TypeVar("S", bound=Settings)


class ReadError(Exception):
    """A source refused or failed. The message is shown to people and stored, so it holds no secret."""


class Stopped(BaseException):
    """The scan is over. Not an Exception, so that no SDK's retry loop swallows it."""


@dataclass(frozen=True)
class Errand:
    """The terms of one read."""

    allow_private: bool = False
    # Call it before each request and while waiting, from any thread. It raises Stopped.
    checkpoint: Callable[[], None] = lambda: None


class Gap(NamedTuple):
    area: Area
    reason: str


@dataclass
class CloudReading:
    """Only whole lists count: the objects of one that broke off are left out, and its area is a gap."""

    live: LiveSide = field(default_factory=LiveSide)
    read: list[Area] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


class Source(ABC, Generic[S]):
    kind: ClassVar[str]  # in the TOML file
    title: ClassVar[str]
    # Shown above the form: what to grant, and what the credential can do.
    guidance: ClassVar[str] = ""
    settings_model: ClassVar[type[Settings]]

    def __init__(self, settings: S, errand: Errand) -> None:
        """Makes no call, and imports no SDK."""
        self.settings = settings
        self.errand = errand


class Cloud(Source[S]):
    system: ClassVar[str]  # "" for any
    # For a system whose objects do not say which connection they belong to: the scope that all of them are in.
    whole: ClassVar[str] = ""

    @abstractmethod
    def read(self) -> CloudReading:
        """Raises ReadError when nothing at all could be read."""


class Lock(NamedTuple):
    who: str = ""
    operation: str = ""  # such as "apply" or "plan"
    since: datetime | None = None


class StateEntry(NamedTuple):
    name: str  # stable, unique in its connection, and fit to show
    # Changes whenever anything that `fetch` returns does. "" when that cannot be told without fetching.
    version: str
    lock: Lock | None = None
    handle: Any = None  # whatever `fetch` needs; never stored or logged


class StateFiles(NamedTuple):
    state: bytes
    plan: bytes | None = None
    lock_file: bytes | None = None


class StateBackend(Source[S]):
    @abstractmethod
    def entries(self) -> list[StateEntry]:
        """The whole listing as it is now, or ReadError. A scan calls it before and after it reads the clouds."""

    @abstractmethod
    def fetch(self, entry: StateEntry) -> StateFiles:
        """Raises ReadError. Called from several threads at once."""
