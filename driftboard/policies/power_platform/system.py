from driftboard.core.system import Kind, System
from driftboard.core.verdicts import Impact
from driftboard.policies.power_platform import shape
from driftboard.policies.power_platform.live import read_live
from driftboard.policies.power_platform.resources import read_resource, reads_type

DLP_POLICY = Kind(
    shape.KIND, "data policy", (), lambda *_: None, lambda *_: Impact.TIGHTENS, lambda *_: (), shape.IDENTITIES
)

POWER_PLATFORM = System(
    "power-platform",
    "Power Platform DLP",
    (DLP_POLICY,),
    reads_type,
    read_resource,
    read_live,
    key=lambda policy, facts: f"power-platform/{policy.id.lower()}",
    listed_in=lambda policy, facts: (shape.TENANT,),
)
