"""The folders and projects under a connection's scopes. Importing this imports the SDK."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from google.auth.credentials import AnonymousCredentials
from google.cloud.resourcemanager_v3 import FoldersClient, ProjectsClient
from google.protobuf.json_format import ParseError  # type: ignore[import-untyped]
from requests.adapters import HTTPAdapter

from driftboard.collectors.base import Errand, Gap, ReadError
from driftboard.collectors.clouds.gathering import gap, in_parallel, needing
from driftboard.collectors.reader import Reader, all_pages, google_page, pause
from driftboard.core.coverage import Area
from driftboard.core.documents import Document, Json, canonical

# Resource Manager allows 600 a minute, and does not say when to come back.
LISTS_A_MINUTE = 550
CHILDREN = ("folders", "projects")

# Names by number, each with the id of a project, or else "".
Nodes = dict[str, str]


class Hierarchy:
    def __init__(self, reader: Reader, endpoint: str, errand: Errand) -> None:
        adapter = _ThroughReader(reader, errand)
        self._folders = _client(FoldersClient, endpoint, adapter)
        self._projects = _client(ProjectsClient, endpoint, adapter)

    def walk(self, scopes: list[str], gaps: list[Gap], workers: int) -> Nodes:
        """Level by level, and by list calls: a search lags, and silently leaves out what the caller cannot see."""
        nodes: Nodes = {}
        steps = [(scope, "") for scope in dict.fromkeys(scopes)]
        while steps:
            new: Nodes = {}
            for (node, children), found in zip(steps, in_parallel(self._step, steps, workers), strict=True):
                if isinstance(found, ReadError):
                    gaps.append(gap(Area("gcp"), f"the {children} under {node}" if children else node, found))
                else:
                    new |= {name: project_id for name, project_id in found.items() if name not in nodes}
            nodes |= new
            steps = [(name, children) for name in new if not name.startswith("projects/") for children in CHILDREN]
        return nodes

    def _step(self, step: tuple[str, str]) -> Nodes:
        """A node's children of one kind or, with no kind, the node itself."""
        node, children = step
        try:
            if children:
                with needing(f"resourcemanager.{children}.list"):
                    found = all_pages("", self._page_reader(node, children))
            elif node.startswith("projects/"):
                with needing("resourcemanager.projects.get"):
                    found = [_node(self._projects.get_project(name=node, retry=None))]
            else:
                return {node: ""}
        except ParseError:
            raise ReadError("the reply is not the one that was asked for") from None
        return {item["name"]: item["projectId"] for item in found}

    def _page_reader(self, parent: str, children: str) -> Callable[[str], tuple[list[Document], Json]]:
        call = self._folders.list_folders if children == "folders" else self._projects.list_projects

        def read_page(token: str) -> tuple[list[Document], Json]:
            page = call(request={"parent": parent, "page_token": token}, retry=None)
            return [_node(child) for child in getattr(page, children)], page.next_page_token

        return read_page


def _node(message: Any) -> Document:
    kind, _, number = message.name.partition("/")
    project_id = getattr(message, "project_id", "")
    if not number.isdecimal() or kind != ("projects" if project_id else "folders"):
        raise ReadError("the reply holds something that is neither a folder nor a project")
    return {"name": message.name, "projectId": project_id}


def _client(client_class: Any, endpoint: str, adapter: HTTPAdapter) -> Any:
    anonymous = AnonymousCredentials()  # type: ignore[no-untyped-call]
    transport = client_class.get_transport_class("rest")(host=endpoint, credentials=anonymous)
    for scheme in ("https://", "http://"):
        transport._session.mount(scheme, adapter)  # the SDK has no public way to choose its session
    return client_class(transport=transport)


class _ThroughReader(HTTPAdapter):
    """The SDK holds no credential: the reader makes its calls, and so they are GETs, retried and bound to one host."""

    def __init__(self, reader: Reader, errand: Errand) -> None:
        super().__init__()
        self._reader, self._errand = reader, errand
        self._lock = threading.Lock()
        self._recent: deque[float] = deque(maxlen=LISTS_A_MINUTE)

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        with self._lock:
            if len(self._recent) == LISTS_A_MINUTE:
                pause(self._recent[0] + 60 - time.monotonic(), self._errand)
            self._recent.append(time.monotonic())
        url = request.url or ""
        content = self._reader.json(url)
        if (collection := urlsplit(url).path.rpartition("/v3/")[2]) in CHILDREN:
            google_page(content, collection)  # the SDK would take any other object for an empty list
        response = requests.Response()
        response.status_code, response._content = 200, canonical(content).encode()
        return response
