"""A data policy, as the powerplatform provider and the governance API write it."""

from random import Random

from benchmark.estates.twin import Twin
from driftboard.core.documents import Document

ATTRIBUTES = {"Confidential": "business", "General": "non_business", "Blocked": "blocked"}
NAME = "70000000-0000-4000-8000-000000000001"


def data_policy(connectors: int, random: Random) -> Twin:
    groups: dict[str, list[Document]] = {group: [] for group in ATTRIBUTES}
    for number in range(connectors):
        connector = {"id": f"/providers/Microsoft.PowerApps/apis/shared_service{number}", "name": f"Service {number}"}
        groups[random.choice(list(groups))].append(connector | {"type": "Microsoft.PowerApps/apis"})
    no_rules = {"action_rules": [], "default_action_rule_behavior": "", "endpoint_rules": []}
    attributes: Document = {
        "id": NAME,
        "display_name": "Tenant baseline",
        "default_connectors_classification": "Blocked",
        "environment_type": "AllEnvironments",
        "environments": [],
        "custom_connectors_patterns": [],
    }
    for group, word in ATTRIBUTES.items():
        attributes[f"{word}_connectors"] = [no_rules | {"id": connector["id"]} for connector in groups[group]]
    definition = {
        "name": NAME,
        "displayName": "Tenant baseline",
        "defaultConnectorsClassification": "Blocked",
        "environmentType": "AllEnvironments",
        "environments": [],
        "connectorGroups": [{"classification": group, "connectors": listed} for group, listed in groups.items()],
    }

    def resave() -> None:
        for listed in groups.values():
            random.shuffle(listed)

    def loosen() -> None:
        groups["General"].append(groups["Blocked"].pop())

    return Twin(
        "powerplatform_data_loss_prevention_policy", attributes, {"policyDefinition": definition}, loosen, resave
    )
