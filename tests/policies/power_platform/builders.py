"""One policy, as Terraform holds it and as the API returns it."""

from tests.support.cases import check, state_of

TYPE = "powerplatform_data_loss_prevention_policy"
ADDRESS = f"{TYPE}.main"
ID = "2000000a-0000-4000-8000-000000000001"
SHARED = "/providers/Microsoft.PowerApps/apis/shared_"
CUSTOM = "/providers/Microsoft.PowerApps/scopes/admin/environments/e1/apis/erp"
GROUPS = {"business": "Confidential", "non_business": "General", "blocked": "Blocked"}


def full(name):
    return name if "/" in name or name[0].isupper() else SHARED + name


def numbered(rules):
    """From "Allow a*", or from "7 Allow a*" for a number of its own."""
    for position, rule in enumerate(rules, 1):
        *number, outcome, text = rule.split(" ")
        yield int(*number) or position, outcome, text


def attributes(default="General", scope="All", name="Main", actions=None, endpoints=None, patterns=(), **groups):
    def connector(short):
        behavior, rules = (actions or {}).get(short, ("", {}))
        return {
            "id": full(short),
            "default_action_rule_behavior": behavior,
            "action_rules": [{"action_id": action, "behavior": outcome} for action, outcome in rules.items()],
            "endpoint_rules": [
                {"order": order, "behavior": outcome, "endpoint": text}
                for order, outcome, text in numbered((endpoints or {}).get(short, ()))
            ],
        }

    kind, *environments = scope.split()
    words = {"Confidential": "Business", "General": "NonBusiness"}
    return {
        "id": ID,
        "display_name": name,
        "default_connectors_classification": default,
        "environment_type": f"{kind}Environments",
        "environments": environments,
        **{f"{group}_connectors": [connector(short) for short in groups.get(group, "").split()] for group in GROUPS},
        "custom_connectors_patterns": [
            {"order": order, "host_url_pattern": text, "data_group": words.get(group, group)}
            for order, group, text in numbered(patterns)
        ],
        "last_modified_by": "deployer",
        "timeouts": None,
    }


def reply(default="General", scope="All", name="Main", actions=None, endpoints=None, patterns=(), **groups):
    kind, *environments = scope.split()
    configurations = {
        "connectorActionConfigurations": [
            {
                "connectorId": full(short),
                "defaultConnectorActionRuleBehavior": behavior,
                "actionRules": [{"actionId": action, "behavior": outcome} for action, outcome in rules.items()],
            }
            for short, (behavior, rules) in (actions or {}).items()
        ],
        "endpointConfigurations": [
            {
                "connectorId": full(short),
                "endpointRules": [{"order": n, "behavior": to, "endPoint": text} for n, to, text in numbered(rules)],
            }
            for short, rules in (endpoints or {}).items()
        ],
    }
    return {
        "policyDefinition": {
            "name": ID,
            "displayName": name,
            "defaultConnectorsClassification": default,
            "connectorGroups": [
                {
                    "classification": classification,
                    "connectors": [
                        {"id": full(short), "name": short.title(), "type": "Microsoft.PowerApps/apis"}
                        for short in groups.get(group, "").split()
                    ],
                }
                for group, classification in GROUPS.items()
            ],
            "environmentType": "SingleEnvironment" if kind == "Single" else f"{kind}Environments",
            "environments": [{"id": f"/environments/{one}", "name": one, "type": "env"} for one in environments],
            "lastModifiedBy": {"displayName": "Platform Admin"},
            "lastModifiedTime": "2026-03-02T09:14:07.3120455Z",
            "etag": "40000000-0000-4000-8000-000000000001",
            "isLegacySchemaVersion": False,
        },
        **({"connectorConfigurationsDefinition": configurations} if actions or endpoints else {}),
        "customConnectorUrlPatternsDefinition": {
            "rules": [
                {"order": order, "customConnectorRuleClassification": group, "pattern": text}
                for order, group, text in numbered(patterns)
            ]
        },
    }


def state(values, **instance):
    return state_of((TYPE, "main", values, instance))


def case(declared, live):
    return {"state": state(attributes(**declared)), "live": [reply(**live)]}


def plan(before, after, unknown):
    change = {"actions": ["update"], "before": before, "after": after, "after_unknown": unknown}
    entry = {"address": ADDRESS, "mode": "managed", "type": TYPE, "name": "main", "change": change}
    return {"format_version": "1.2", "planned_values": {}, "resource_changes": [entry]}


def verdict(declared, live):
    return check(case(declared, live)).only


def real_changes(result):
    return [(change["impact"], change["headline"]) for change in result["changes"] if not change["rule"]]
