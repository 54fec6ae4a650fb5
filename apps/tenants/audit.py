from collections.abc import Mapping
from typing import Any

from apps.tenants.models import AuditRecord, Tenant


def audit(
    tenant: Tenant,
    actor: str,
    action: str,
    subject: str,
    before: Mapping[str, Any] | None = None,
    after: Mapping[str, Any] | None = None,
) -> None:
    """Record who did what. `before` and `after` must hold no secret."""
    before, after = before or {}, after or {}
    changes = {
        key: [before.get(key), after.get(key)] for key in {**before, **after} if before.get(key) != after.get(key)
    }
    AuditRecord.objects.create(tenant=tenant, actor=actor, action=action, subject=subject, changes=changes)
