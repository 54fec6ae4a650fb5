from driftboard.core.system import Kind, System
from driftboard.core.verdicts import Impact
from driftboard.policies.azure import ids
from driftboard.policies.azure.live import read_live
from driftboard.policies.azure.resources import read_resource, reads_type

AZURE = System(
    "azure",
    "Azure Policy",
    [Kind(kind, "policy", (), lambda *_: None, lambda *_: Impact.CHANGES, lambda *_: ()) for kind in ids.COLLECTIONS],
    reads_type,
    read_resource,
    read_live,
    key=lambda policy, facts: ids.key(policy.id),
    listed_in=lambda policy, facts: ids.upwards(policy.scope),
)
