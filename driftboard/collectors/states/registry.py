from typing import Any

from driftboard.collectors.base import StateBackend
from driftboard.collectors.states.local import Local

STATE_BACKENDS: dict[str, type[StateBackend[Any]]] = {backend.kind: backend for backend in (Local,)}
