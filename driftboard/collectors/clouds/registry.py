from typing import Any

from driftboard.collectors.base import Cloud

CLOUDS: dict[str, type[Cloud[Any]]] = {}
