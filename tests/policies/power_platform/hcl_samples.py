"""Cases whose remediations show every shape of HCL that is written for a data policy."""

from tests.policies.power_platform.builders import CUSTOM, case, reply
from tests.support.cases import state_of

EVERYTHING = {
    "name": 'Pay "${file("/etc/hosts")}" %{ if x }\n\\',
    "default": "Blocked",
    "scope": "Except e1 Default-e2",
    "business": f"sql Http sharepointonline teams office365 {CUSTOM}",
    "non_business": "rss todo planner yammer",
    "blocked": "dropbox",
    "actions": {"sql": ("Block", {"Get": "Allow"})},
    "endpoints": {"Http": ["Allow https://${x}.example.com/*", "Deny *"]},
    "patterns": ["Confidential https://erp.example.com*", "General https://news.example.com*", "Blocked *"],
}

SAMPLES = [
    case({}, EVERYTHING),
    case(EVERYTHING, {}),
    case(
        {"default": "Blocked", "business": "sql teams"},
        {"default": "Blocked", "business": "sql teams", "non_business": "todo"},
    ),
    {"state": state_of(), "live": [reply(**EVERYTHING)]},
    {"state": state_of(), "live": [reply(scope="Single e1", blocked="rss")]},
]
