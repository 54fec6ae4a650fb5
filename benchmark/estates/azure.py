"""Azure Policy objects, as azurerm 4 and Resource Manager write them."""

import json
from random import Random

from benchmark.estates.twin import Twin
from driftboard.core.documents import Document, canonical

PROVIDER = "providers/Microsoft.Authorization"
DEPLOYER = "30000000-0000-4000-8000-000000000007"
CREATED, SAVED = "2026-02-03T08:15:00.1234567Z", "2026-06-09T14:40:00.7654321Z"
STAMPS = {"createdBy": DEPLOYER, "createdOn": CREATED, "updatedBy": None, "updatedOn": None}
REGIONS = ["eastus", "francecentral", "japaneast", "northeurope", "swedencentral", "uksouth", "westeurope", "westus3"]
SETTINGS = [
    ("Microsoft.Storage/storageAccounts", "supportsHttpsTrafficOnly"),
    ("Microsoft.KeyVault/vaults", "enableRbacAuthorization"),
    ("Microsoft.Web/sites", "httpsOnly"),
    ("Microsoft.DocumentDB/databaseAccounts", "disableLocalAuth"),
]


def definition(name: str, group: str, random: Random) -> Twin:
    resource, setting = random.choice(SETTINGS)
    alias = f"{resource}/{setting}"
    conditions = [
        {"field": "type", "equals": resource},
        {"field": "location", "in": random.sample(REGIONS, 5)},
        {"anyOf": [{"field": alias, "exists": "false"}, {"field": alias, "notEquals": "true"}]},
    ]
    rule = {"if": {"allOf": conditions}, "then": {"effect": "[parameters('effect')]"}}
    effect = {"type": "String", "allowedValues": ["Audit", "Deny", "Disabled"], "defaultValue": "Deny"}
    metadata = STAMPS | {"category": resource.partition("/")[0], "version": "1.0.0"}
    title, description = f"{name}: {setting}", f"Each {resource} in our regions must have {setting} turned on."
    live = _live(group, "policyDefinitions", name, displayName=title, description=description, metadata=metadata)
    live["properties"] |= {"policyType": "Custom", "mode": "Indexed", "version": "1.0.0", "versions": ["1.0.0"]}
    live["properties"] |= {"parameters": {"effect": effect}, "policyRule": rule}
    attributes = _attributes(live) | {
        "management_group_id": group,
        "mode": "Indexed",
        "parameters": json.dumps({"effect": effect}),
        "policy_rule": canonical(rule),
        "policy_type": "Custom",
        "role_definition_ids": [],
    }

    def resave() -> None:
        conditions.reverse()
        _stamp(live)

    return Twin("azurerm_policy_definition", attributes, live, lambda: effect.update(defaultValue="Audit"), resave)


def policy_set(name: str, group: str, definitions: list[Twin]) -> Twin:
    values = {"effect": {"value": "Deny"}}
    members = [
        {
            "policyDefinitionId": member.id,
            "policyDefinitionReferenceId": member.attributes["name"],
            "definitionVersion": "1.*.*",
            "parameters": values,
        }
        for member in definitions
    ]
    live = _live(group, "policySetDefinitions", name, displayName=name, metadata=STAMPS, policyDefinitions=members)
    live["properties"] |= {"policyType": "Custom", "version": "1.0.0", "versions": ["1.0.0"]}
    references = [
        {
            "parameter_values": canonical(values),
            "policy_definition_id": member.id,
            "policy_group_names": [],
            "reference_id": member.attributes["name"],
            "version": "1.*.*",
        }
        for member in definitions
    ]
    attributes = _attributes(live) | {
        "management_group_id": group,
        "parameters": "",
        "policy_definition_group": [],
        "policy_definition_reference": references,
        "policy_type": "Custom",
    }

    def resave() -> None:
        members.reverse()
        _stamp(live)

    def loosen() -> None:
        del members[len(members) // 2]

    return Twin("azurerm_management_group_policy_set_definition", attributes, live, loosen, resave)


def assignment(name: str, scope: str, assigned: Twin) -> Twin:
    message = "Ask the platform team before you deploy this."
    live = _live(scope, "policyAssignments", name, displayName=assigned.attributes["display_name"], metadata=STAMPS)
    properties = live["properties"]
    properties |= {"policyDefinitionId": assigned.id, "definitionVersion": "1.*.*", "scope": scope, "parameters": {}}
    properties |= {"enforcementMode": "Default", "nonComplianceMessages": [{"message": message}]}
    if "policyRule" in assigned.live["properties"]:
        properties["parameters"] = {"effect": {"value": "Deny"}}
    level = _level(scope)
    attributes = _attributes(live) | {
        f"{level}_id": scope,
        "enforce": True,
        "identity": [],
        "location": "",
        "non_compliance_message": [{"content": message, "policy_definition_reference_id": ""}],
        "not_scopes": [],
        "overrides": [],
        "parameters": canonical(properties["parameters"]) if properties["parameters"] else "",
        "policy_definition_id": assigned.id,
        "resource_selectors": [],
    }

    def resave() -> None:
        properties["policyDefinitionId"] = assigned.id.lower()
        _stamp(live)

    def loosen() -> None:
        properties["enforcementMode"] = "DoNotEnforce"

    return Twin(f"azurerm_{level}_policy_assignment", attributes, live, loosen, resave)


def exemption(name: str, scope: str, waived: Twin, random: Random) -> Twin:
    expiry = f"2090-{random.randint(1, 12):02}-01T00:00:00Z"
    live = _live(scope, "policyExemptions", name, description=f"Until ticket {random.randrange(10_000)} is done.")
    properties = live["properties"]
    properties |= {"policyAssignmentId": waived.id, "exemptionCategory": "Waiver", "expiresOn": expiry}
    attributes = _attributes(live) | {
        f"{_level(scope)}_id": scope,
        "exemption_category": "Waiver",
        "expires_on": expiry,
        "policy_assignment_id": waived.id,
        "policy_definition_reference_ids": [],
    }
    return Twin(
        f"azurerm_{_level(scope)}_policy_exemption",
        attributes,
        live,
        lambda: properties.update(expiresOn="2099-01-01T00:00:00Z"),
        lambda: properties.update(policyAssignmentId=waived.id.lower()),
    )


def _level(scope: str) -> str:
    if "/resourceGroups/" in scope:
        return "resource_group"
    return "subscription" if scope.startswith("/subscriptions/") else "management_group"


def _live(scope: str, collection: str, name: str, **properties: object) -> Document:
    made = {"createdBy": DEPLOYER, "createdByType": "Application", "createdAt": CREATED}
    edited = {"lastModifiedBy": DEPLOYER, "lastModifiedByType": "Application", "lastModifiedAt": CREATED}
    return {
        "id": f"{scope}/{PROVIDER}/{collection}/{name}",
        "type": f"Microsoft.Authorization/{collection}",
        "name": name,
        "properties": properties,
        "systemData": made | edited,
    }


def _attributes(live: Document) -> Document:
    properties = live["properties"]
    return {
        "id": live["id"],
        "name": live["name"],
        "display_name": properties.get("displayName", ""),
        "description": properties.get("description", ""),
        "metadata": canonical(properties["metadata"]) if "metadata" in properties else None,
        "timeouts": None,
    }


def _stamp(live: Document) -> None:
    live["properties"]["metadata"] = live["properties"]["metadata"] | {"updatedBy": DEPLOYER, "updatedOn": SAVED}
    live["systemData"]["lastModifiedAt"] = SAVED
