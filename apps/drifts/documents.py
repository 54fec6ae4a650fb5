import hashlib

from apps.drifts import bulk
from apps.drifts.models import Document
from apps.tenants.models import Tenant
from driftboard.core.documents import Json, canonical


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:32]


class Shelf:
    """Gives documents their ids without asking the database, and then stores those that were kept."""

    def __init__(self, tenant: Tenant) -> None:
        self.tenant = tenant
        self._bodies: dict[str, str] = {}
        # By `id` of the content, which is held so that no other takes its place: several rows refer to one document.
        self._kept: dict[int, tuple[Json, str]] = {}

    def id_of(self, content: Json) -> str:
        return self._id(canonical(content))

    def keep(self, content: Json) -> str:
        if id(content) not in self._kept:
            body = canonical(content)
            self._bodies[document_id := self._id(body)] = body
            self._kept[id(content)] = content, document_id
        return self._kept[id(content)][1]

    def save(self) -> None:
        rows = [{"id": id, "tenant_id": self.tenant.pk, "body": body} for id, body in self._bodies.items()]
        bulk.insert(Document, rows, skip_existing=True)
        self._bodies.clear()
        self._kept.clear()

    def _id(self, body: str) -> str:
        return digest(f"{self.tenant.pk} {body}")
