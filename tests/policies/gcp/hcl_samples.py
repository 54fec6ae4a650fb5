from tests.policies.gcp.builders import (
    ALLOW_ALL,
    CUSTOM,
    DENY_ALL,
    OFF,
    ON,
    ORG,
    PROJECT,
    allow,
    case_of,
    custom_resource,
    deny,
    dry_run,
    legacy,
    live,
    live_custom,
    spec,
    when,
)
from tests.support.cases import state_of

HOSTILE = 'a "b" ${c} %{d} \\ \n $(e)'
ENFORCED = {"boolean_policy": [{"enforced": True}]}
RICH = spec(
    when(ALLOW_ALL, title=HOSTILE, description="Agreed", location="a.tf"),
    allow("in:eu-locations", HOSTILE),
    inheritFromParent=True,
) | dry_run(deny("b"), when(DENY_ALL))


def from_legacy(document):
    return {"state": state_of(legacy(**ENFORCED)), "live": [live(document)]}


SAMPLES = [
    case_of(spec(DENY_ALL), RICH),
    case_of(None, RICH, parent=PROJECT["name"]),
    case_of(spec(ON), spec(reset=True)),
    case_of(spec(ON), spec(ON | {"parameters": {"allowedDomains": [HOSTILE], "for": 1}})),
    case_of(spec(allow("a", "b")), spec(allow("b", "a"))),
    {"state": state_of(custom_resource()), "live": [live_custom(CUSTOM | {"description": HOSTILE})]},
    {"state": state_of(), "live": [live_custom()]},
    *map(from_legacy, [spec(OFF), spec(reset=True), spec(ALLOW_ALL), spec(deny("a"), inheritFromParent=True)]),
    from_legacy(spec(when(OFF), ON)),
    {
        "state": state_of(legacy("google_organization_policy", org_id="400000000001", **ENFORCED)),
        "live": [live(spec(OFF), ORG)],
    },
    {
        "state": state_of(legacy("google_project_organization_policy", project="acme-payments", **ENFORCED)),
        "live": [PROJECT, live(spec(OFF), PROJECT["name"])],
    },
]
