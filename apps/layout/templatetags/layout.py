"""Tags that every page may use. layout/base.html lists them."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django import template
from django.contrib.auth.models import User
from django.template.context import Context
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from apps.layout.icons import ICONS
from apps.tenants.models import Role, Tenant
from driftboard.policies.registry import SYSTEMS

register = template.Library()

UNITS = [(365 * 86400, "year", "years"), (86400, "day", "days"), (3600, "h", "h"), (60, "min", "min")]
# URL name, label, and the role that may open it.
TABS = [
    ("timeline", "Timeline", Role.VIEWER),
    ("policies", "Policies", Role.VIEWER),
    ("scans", "Scans", Role.VIEWER),
    ("export", "Export", Role.VIEWER),
    ("connections", "Connections", Role.ADMIN),
    ("channels", "Channels", Role.ADMIN),
    ("members", "Members", Role.ADMIN),
    ("tokens", "Tokens", Role.ADMIN),
    ("audit", "Audit log", Role.ADMIN),
    ("tenant_settings", "Settings", Role.ADMIN),
]


@register.simple_tag
@cache
def icon(name: str) -> str:
    return format_html('<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>', ICONS[name])


@register.filter
def exact(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


@register.simple_tag
def ago(moment: datetime | None, otherwise: str = "never") -> str:
    if not moment:
        return otherwise
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact(moment), _distance(moment))


def _distance(moment: datetime) -> str:
    seconds = (timezone.now() - moment).total_seconds()
    for size, one, many in UNITS:
        if abs(seconds) >= size:
            # What was just given 7 days has not 6 left.
            count = int(seconds // size) if seconds > 0 else round(-seconds / size)
            span = f"{count} {one if count == 1 else many}"
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now" if seconds > -1 else "in under a minute"


@register.simple_tag
def freshness(tenant: Tenant) -> str:
    """Green only when the last scan read everything and the next is not overdue."""
    if not tenant.last_scan_at:
        tone, words = "", "Not scanned yet"
    elif tenant.is_fresh:
        tone, words = "good", "Checked"
    elif not tenant.last_good_scan_at:
        tone, words = "warn", "Never read in full"
    elif tenant.last_good_scan_at == tenant.last_scan_at:
        tone, words = "warn", "Stale: checked"
    else:
        tone, words = "warn", "Last read in full"
    mark = '<span class="freshness {}" data-tenant="{}" data-events="{}">{} {}</span>'
    return format_html(mark, tone, tenant.slug, tenant.last_event_number, words, ago(tenant.last_good_scan_at, ""))


@register.filter
def breakable(path: str) -> str:
    """A long id wraps after a slash."""
    return format_html_join("", "{}<wbr>", zip(re.split("(?<=/)", path)))


@register.filter
def cloud_title(name: str) -> str:
    return SYSTEMS.by_name[name].title if name in SYSTEMS.by_name else name


@register.simple_tag
def has_role(user: User, tenant: Tenant, needed: str) -> bool:
    role = tenant.role_of(user)
    return bool(role and role.allows(Role(needed)))


@register.inclusion_tag("layout/_tenant_bar.html", takes_context=True)
def tenant_bar(context: Context, tenant: Tenant) -> dict[str, Any]:
    request = context["request"]
    role = tenant.role_of(request.user)
    tabs = [(name, label) for name, label, needed in TABS if role and role.allows(needed)]
    return {
        "tenant": tenant,
        "tabs": tabs,
        "path": request.path,
        "page_name": getattr(request.resolver_match, "url_name", ""),
    }


@register.filter
def is_under(path: str, link: str) -> bool:
    """Every page of a tenant lies under its timeline, which is current only for itself."""
    return path == link or (path.startswith(link) and link.count("/") > 3)
