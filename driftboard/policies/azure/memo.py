from collections.abc import Callable
from typing import Any, TypeVar

from driftboard.core.estate import Estate

T = TypeVar("T")


def once(estate: Estate, build: Callable[..., T], *arguments: Any) -> T:
    """`build(*arguments)`, worked out once for these very objects, however many differences ask for it."""
    results = estate.index(_results)
    key = (build, *map(id, arguments))
    if key not in results:
        # Holding the arguments keeps their ids from being used again.
        results[key] = (build(*arguments), arguments)
    result: T = results[key][0]
    return result


def _results(estate: Estate) -> dict[tuple[Any, ...], Any]:
    return {}
