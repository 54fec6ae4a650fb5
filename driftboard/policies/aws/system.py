from driftboard.core.system import Kind, System
from driftboard.core.verdicts import Impact
from driftboard.policies.aws.live import read_live
from driftboard.policies.aws.objects import ATTACHMENT, OTHER_POLICY, RCP, SCP, TAG_POLICY
from driftboard.policies.aws.organization import doubt, listed_in, reach
from driftboard.policies.aws.resources import read_resource, reads_type

KINDS = [
    Kind(kind, "policy", (), lambda *_: None, lambda *_: Impact.CHANGES, lambda *_: (), reach=reach)
    for kind in (SCP, RCP, TAG_POLICY, OTHER_POLICY, ATTACHMENT)
]
AWS = System("aws", "AWS Organizations", KINDS, reads_type, read_resource, read_live, listed_in=listed_in, doubt=doubt)
