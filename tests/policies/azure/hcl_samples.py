"""Cases whose remediations show every shape of azurerm HCL that is written."""

from tests.policies.azure.builders import (
    CORP,
    GROUP,
    IDENTITY,
    SUBSCRIPTION,
    VAULT,
    assigned,
    assignment,
    case,
    definition,
    exemption,
    member,
    override,
    places,
    policy_set,
    values,
)

HOSTILE = 'a "b" ${c} %{d} \\ $(e)\n'
LABELS = {"displayName": HOSTILE, "description": HOSTILE, "metadata": {HOSTILE: HOSTILE, "createdBy": "someone"}}
ASSIGNMENT = LABELS | {
    "enforcementMode": "DoNotEnforce",
    "notScopes": [VAULT],
    "parameters": values(regions=["uksouth"]),
    "overrides": [override("Audit", "a"), override("Disabled")],
    "resourceSelectors": places("eastus", key="notIn"),
    "nonComplianceMessages": [{"message": HOSTILE, "policyDefinitionReferenceId": "a"}],
    "location": "uksouth",
    "identity": {"type": "UserAssigned", "userAssignedIdentities": {IDENTITY: {}}},
}
EXEMPTION = LABELS | {"expiresOn": "2030-01-01T00:00:00.1234567Z", "policyDefinitionReferenceIds": ["a"]}
SET = LABELS | {
    "parameters": {"effect": {"type": "String"}},
    "policyDefinitionGroups": [{"name": "A", "category": "B", "displayName": "C"}],
    "policyDefinitions": [member(groupNames=["A"], parameters={}, definitionVersion="1.2.*"), member(None)],
}
SCOPES = (CORP.lower(), SUBSCRIPTION, GROUP.lower(), VAULT)
BY_HAND = [
    *(definition(f"d{number}", scope, **LABELS, mode="all") for number, scope in enumerate(SCOPES[:2])),
    *(policy_set(f"s{number}", scope, **SET) for number, scope in enumerate(SCOPES[:2])),
    *(assignment(f"a{number}", scope, **ASSIGNMENT) for number, scope in enumerate(SCOPES)),
    *(exemption(f"e{number}", scope, **EXEMPTION) for number, scope in enumerate(SCOPES)),
]
SAMPLES = [case(assigned(), assignment(**ASSIGNMENT), *BY_HAND)]
