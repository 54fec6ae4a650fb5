"""From the words after `--state`, `--plan` and `--live` to files and their bytes."""

import glob
import os
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from driftboard.core.documents import MAX_FILE_BYTES, check_size
from driftboard.core.errors import InputError

STANDARD_INPUT = "-"
# What lies beside a state and is none.
COMPANIONS = (".backup", ".lock.info")


class File(NamedTuple):
    name: str
    identity: str  # the same for every way of naming one file
    from_folder: bool = False


def find(word: str, patterns: Sequence[str]) -> list[File]:
    """The file, the matches of the glob, or the files anywhere in the folder that match a pattern."""
    if word == STANDARD_INPUT:
        return [File(word, word)]
    try:
        files = [file for path in _matches(word) for file in _files(path, patterns)]
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    if not files:
        raise InputError(f"it holds no file named like {', '.join(patterns)}")
    return files


def read(name: str) -> bytes:
    try:
        if name == STANDARD_INPUT:
            return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        path = Path(name)
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            # A pipe tells no size. The readers refuse the one byte too many.
            return file.read() if path.is_file() else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None


def _matches(word: str) -> list[str]:
    word = os.path.expanduser(word)  # noqa: PTH111 - pathlib would respell the name that results are to carry
    if os.path.lexists(word):
        return [word]
    if not set("*?[") & set(word):
        raise InputError("there is no such file or folder")
    matches = sorted(glob.glob(word, recursive=True))  # noqa: PTH207 - Path.glob takes no absolute pattern
    if matches := [path for path in matches if word.endswith(COMPANIONS) or not path.endswith(COMPANIONS)]:
        return matches
    raise InputError("no file matches it")


def _files(name: str, patterns: Sequence[str]) -> Iterator[File]:
    if not Path(name).is_dir():
        yield File(name, os.path.realpath(name))
        return
    for path, real in _below(Path(name), os.path.realpath(name), set()):
        if not path.name.endswith(COMPANIONS) and any(fnmatch(path.name.lower(), pattern) for pattern in patterns):
            yield File(str(path), real, from_folder=True)


def _below(folder: Path, real_folder: str, seen: set[str]) -> Iterator[tuple[Path, str]]:
    """Passes over hidden names such as `.terraform`. Unlike `rglob`, it fails on a folder that it may not list."""
    seen.add(real_folder)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        path = folder / entry.name
        real = os.path.realpath(entry) if entry.is_symlink() else str(Path(real_folder, entry.name))
        if not path.is_dir():
            yield path, real
        elif real not in seen:
            yield from _below(path, real, seen)
