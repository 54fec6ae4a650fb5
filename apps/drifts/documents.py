import hashlib

from apps.drifts.models import Document
from apps.tenants.models import Tenant
from driftboard.core.documents import Json, canonical


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:32]


class Shelf:
    """Gives documents their ids without asking the database, and then stores those that were kept."""

    def __init__(self, tenant: Tenant) -> None:
        self.tenant = tenant
        self.bodies: dict[str, str] = {}

    def id_of(self, content: Json) -> str:
        return self._id(canonical(content))

    def keep(self, content: Json) -> str:
        body = canonical(content)
        self.bodies[document_id := self._id(body)] = body
        return document_id

    def save(self) -> None:
        documents = [Document(id=id, tenant_id=self.tenant.pk, body=body) for id, body in self.bodies.items()]
        Document.objects.bulk_create(documents, ignore_conflicts=True, batch_size=1000)
        self.bodies.clear()

    def _id(self, body: str) -> str:
        return digest(f"{self.tenant.pk} {body}")
