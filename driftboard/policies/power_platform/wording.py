"""Connectors and groups as the admin center calls them."""

from driftboard.core.wording import brief
from driftboard.policies.power_platform.shape import BUSINESS, NON_BUSINESS


def group_name(group: str) -> str:
    return {BUSINESS: "Business", NON_BUSINESS: "Non-business"}.get(group) or brief(group)


def connector_name(connector_id: str) -> str:
    return brief(connector_id.rpartition("/")[2])
