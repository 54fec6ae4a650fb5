"""A small HTTPS fake of Entra, Azure Policy, Google Organization Policy and Power Platform DLP, on loopback.

with FakeCloud() as cloud:
    cloud.put(samples.assignment("tags"))
    cloud.fail(429, count=2, path="policyAssignments", retry_after=1)
    settings = cloud.settings("azure")
"""

from tests.support.fake_cloud import samples
from tests.support.fake_cloud.server import FakeCloud

__all__ = ["FakeCloud", "samples"]
