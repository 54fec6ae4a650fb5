"""Which group a connector is in when a policy does not list it."""

from driftboard.core.documents import Document, dig
from driftboard.core.estate import Estate
from driftboard.core.objects import Fact
from driftboard.policies.power_platform.shape import BLOCKED, DEFAULT_GROUP, NON_BUSINESS

SHARED = "/providers/Microsoft.PowerApps/apis/shared_"
UNBLOCKABLE_FACT = "power-platform/unblockable/"
# Stands in for the tenant's own list where that was not read.
USUALLY_UNBLOCKABLE = (
    *("approvals", "cloudappsecurity", "commondataservice", "commondataserviceforapps", "excelonlinebusiness"),
    *("flowpush", "kaizala", "microsoftformspro", "office365", "office365groups", "office365groupsmail"),
    *("office365users", "onedriveforbusiness", "onenote", "planner", "powerappsnotification"),
    *("powerappsnotificationv2", "powerbi", "powervirtualagents", "sharepointonline", "shifts", "skypeforbiz"),
    *("teams", "todo", "yammer"),
)


def unblockable_fact(connector_id: str, *, flagged: bool = True) -> Fact:
    return Fact(UNBLOCKABLE_FACT + connector_id.lower(), flagged)


def unblockable(estate: Estate) -> frozenset[str]:
    """Lower-case ids. Call it through `Estate.index`."""
    facts = {key: flagged for key, flagged in estate.facts.items() if key.startswith(UNBLOCKABLE_FACT)}
    if facts:
        return frozenset(key.removeprefix(UNBLOCKABLE_FACT) for key, flagged in facts.items() if flagged)
    return frozenset((SHARED + name).lower() for name in USUALLY_UNBLOCKABLE)


def is_custom(connector_id: str) -> bool:
    return "/scopes/admin/environments/" in connector_id.lower()


def implied_group(document: Document, connector_id: str, estate: Estate) -> str:
    """For a connector that is not custom. A custom one follows the URL patterns."""
    default: str = dig(document, *DEFAULT_GROUP)
    return NON_BUSINESS if default == BLOCKED and connector_id.lower() in estate.index(unblockable) else default
