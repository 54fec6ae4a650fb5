"""Azure objects for tests, in the API's shape, and the states that hold them."""

import json

from tests.support.cases import check, state_of

SUBSCRIPTION = "/subscriptions/20000000-0000-4000-8000-000000000001"
GROUP = f"{SUBSCRIPTION}/resourceGroups/app"
VAULT = f"{GROUP}/providers/Microsoft.KeyVault/vaults/keys"
CORP = "/providers/Microsoft.Management/managementGroups/corp"
IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/fixer"
OWNER = {"field": "tags.owner", "exists": False}
KINDS = {"field": "kind", "in": ["app", "api"]}


def made(collection, name, scope, properties):
    return {
        "id": f"{scope}/providers/Microsoft.Authorization/{collection}/{name}",
        "name": name,
        "type": f"Microsoft.Authorization/{collection}",
        "properties": properties,
    }


def rule(condition=OWNER, effect="Deny", **details):
    return {"if": condition, "then": {"effect": effect} | ({"details": details} if details else {})}


def values(**given):
    return {name: {"value": value} for name, value in given.items()}


def defaults(**given):
    return {name: {"defaultValue": value} for name, value in given.items()}


def definition(name="d", scope=SUBSCRIPTION, **properties):
    return made("policyDefinitions", name, scope, {"displayName": "Checks", "policyRule": rule()} | properties)


REGIONS = definition(
    "regions",
    "",
    policyType="BuiltIn",
    version="1.2.0",
    parameters=defaults(action="Deny", regions=["uksouth", "ukwest"], banned=[], tiers=["Basic"]),
    policyRule=rule(
        {
            "anyOf": [
                {"field": "location", "notIn": "[parameters('regions')]"},
                {"not": {"field": "kind", "notIn": "[parameters('Banned')]"}},
                {"field": "sku.tier", "equals": "[first(parameters('tiers'))]"},
            ]
        },
        "[parameters('action')]",
    ),
)
ELSEWHERE = "/providers/Microsoft.Authorization/policyDefinitions/not-at-hand"


def member(reference="regions", target=REGIONS["id"], **more):
    return {"policyDefinitionId": target} | ({"policyDefinitionReferenceId": reference} if reference else {}) | more


def policy_set(name="s", scope=SUBSCRIPTION, **properties):
    return made(
        "policySetDefinitions", name, scope, {"displayName": "All", "policyDefinitions": [member()]} | properties
    )


BASELINE = policy_set(
    "baseline",
    "",
    policyType="BuiltIn",
    parameters=defaults(strength="Deny", places=["uksouth"]),
    policyDefinitions=[
        member("hard", parameters=values(action="[parameters('strength')]", regions="[parameters('places')]")),
        member("soft", parameters=values(action="Audit")),
    ],
)


def assignment(name="a", scope=SUBSCRIPTION, **properties):
    return made("policyAssignments", name, scope, {"policyDefinitionId": REGIONS["id"]} | properties)


def exemption(name="e", scope=SUBSCRIPTION, **properties):
    basics = {"policyAssignmentId": assignment()["id"], "exemptionCategory": "Waiver"}
    return made("policyExemptions", name, scope, basics | properties)


def places(*regions, key="in", name="where"):
    return [{"name": name, "selectors": [{"kind": "resourceLocation", key: list(regions)}]}]


def override(effect, *references):
    selectors = {"selectors": [{"kind": "policyDefinitionReferenceId", "in": list(references)}]} if references else {}
    return {"kind": "policyEffect", "value": effect, **selectors}


def azapi(item, *, as_string=False):
    """azapi can declare any object as it is."""
    body = {"properties": item["properties"]}
    attributes = {"id": item["id"], "type": f"{item['type']}@2023-04-01", "location": item.get("location")}
    return "azapi_resource", "it", attributes | {"body": json.dumps(body) if as_string else {"value": body, "type": []}}


def azurerm(type_name, item, **attributes):
    return type_name, "it", {"id": item["id"], "name": item["name"], **attributes}


def assigned(**attributes):
    basics = {"policy_definition_id": REGIONS["id"], "enforce": True, "overrides": []}
    return azurerm("azurerm_subscription_policy_assignment", assignment(), **basics | attributes)


def case(resource, *live):
    return {"state": state_of(resource), "live": [*live, REGIONS, BASELINE]}


def drift(declared, live):
    return check(case(azapi(declared), live)).only


def plan_of(resource, before, unknown, actions=("update",)):
    type_name, name, after = resource
    change = {"actions": list(actions), "before": before, "after": after, "after_unknown": unknown}
    entry = {"address": f"{type_name}.{name}", "mode": "managed", "type": type_name, "name": name, "change": change}
    return {"format_version": "1.2", "planned_values": {}, "resource_changes": [entry]}
