from typing import Any

from driftboard.collectors.base import Cloud
from driftboard.collectors.clouds.file import FileCloud

CLOUDS: dict[str, type[Cloud[Any]]] = {cloud.kind: cloud for cloud in (FileCloud,)}
