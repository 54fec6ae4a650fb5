from typing import Any

from driftboard.collectors.base import StateBackend

STATE_BACKENDS: dict[str, type[StateBackend[Any]]] = {}
