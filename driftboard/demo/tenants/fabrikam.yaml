# A made-up manufacturer on Google Cloud, with an Azure subscription on old providers. ../samples.py explains the format.
name: Fabrikam Manufacturing

shared:
  - &organization organizations/400000000001
  - &external-ip organizations/400000000001/policies/compute.vmExternalIpAccess
  - &key-creation organizations/400000000001/policies/iam.disableServiceAccountKeyCreation
  - &key-upload folders/500000000001/policies/iam.disableServiceAccountKeyUpload
  - &locations organizations/400000000001/policies/gcp.resourceLocations
  - &public-sql organizations/400000000001/policies/sql.restrictPublicIp
  - &tagged {title: Tagged as an exception, expression: "resource.matchTagId('tagKeys/123', 'tagValues/456')"}
  - &enforced {rules: [{enforce: true}]}
  - &enforced-blocks [{rules: [{enforce: "TRUE"}]}]
  - &subscription /subscriptions/20000000-0000-4000-8000-000000000002
  - &owner /subscriptions/20000000-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyDefinitions/require-owner
  - &tagging /subscriptions/20000000-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policySetDefinitions/tagging
  - &assignment /subscriptions/20000000-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyAssignments/tagging
  - &owner-rule
    if: {field: "tags['owner']", exists: false}
    then: {effect: Deny}
  - &stamped
    category: Tags
    createdBy: 30000000-0000-4000-8000-000000000001
    createdOn: "2023-02-03T09:12:44.1203941Z"
    updatedBy: 30000000-0000-4000-8000-000000000001
    updatedOn: "2023-09-14T15:41:07.5528113Z"

clouds:
  google:
    scopes: [*organization, folders/500000000001, projects/600000000001]
    objects:
      external-ip:
        name: *external-ip
        spec: {rules: [{allowAll: true, condition: *tagged}, {denyAll: true}]}
      key-creation: {name: *key-creation, spec: *enforced}
      key-upload:
        name: *key-upload
        spec: {rules: [{enforce: false, condition: *tagged}, {enforce: true}]}
      locations:
        name: *locations
        spec: {rules: [{values: {allowedValues: [in:europe-west1-locations, in:europe-west4-locations]}}]}
      public-sql: {name: *public-sql, spec: *enforced}
  azure:
    scopes: [*subscription]
    objects:
      owner:
        id: *owner
        properties: {displayName: Resources name their owner, policyType: Custom, mode: Indexed, metadata: *stamped, policyRule: *owner-rule}
      tagging:
        id: *tagging
        properties:
          displayName: Tagging
          policyType: Custom
          policyDefinitionGroups: [{name: Ownership}]
          policyDefinitions: [{policyDefinitionReferenceId: owner, policyDefinitionId: *owner, groupNames: [Ownership]}]
      assignment:
        id: *assignment
        properties: {displayName: Tagging for the plants, policyDefinitionId: *tagging, enforcementMode: Default, parameters: {}}

states:
  google-organization:
    provider: hashicorp/google 4.33.0
    resources:
      google_org_policy_policy.external_ip: # Google returns these rules in another order, and the name in another form.
        id: *external-ip
        name: organizations/400000000001/policies/constraints/compute.vmExternalIpAccess
        parent: *organization
        spec: [{rules: [{deny_all: "TRUE"}, {allow_all: "TRUE", condition: [*tagged]}]}]
      google_org_policy_policy.key_creation: {id: *key-creation, name: *key-creation, parent: *organization, spec: *enforced-blocks}
      google_org_policy_policy.public_sql: {id: *public-sql, name: *public-sql, parent: *organization, spec: *enforced-blocks}
      google_org_policy_policy.locations:
        id: *locations
        name: *locations
        parent: *organization
        spec: [{rules: [{values: [{allowed_values: [in:europe-west1-locations, in:europe-west4-locations]}]}]}]
  google-research:
    provider: hashicorp/google 7.33.0
    resources:
      google_org_policy_policy.key_upload:
        id: *key-upload
        name: *key-upload
        parent: folders/500000000001
        spec: [{rules: [{enforce: "FALSE", condition: [*tagged]}, {enforce: "TRUE", condition: []}]}]
    code:
      google_org_policy_policy.key_upload: # Every plan adds this empty condition.
        spec: [{rules: [{enforce: "FALSE", condition: [*tagged]}, {enforce: "TRUE", condition: [{expression: null, title: null}]}]}]
  azure-definitions:
    provider: hashicorp/azurerm 2.8.0
    resources:
      azurerm_policy_definition.owner:
        id: *owner
        display_name: Resources name their owner
        policy_type: Custom
        mode: Indexed
        metadata: !json {<<: *stamped}
        policy_rule: !json {<<: *owner-rule}
    code:
      azurerm_policy_definition.owner: # Every plan clears the stamps.
        metadata: !json {category: Tags}
  azure-plants:
    provider: hashicorp/azurerm 3.30.0
    resources:
      azurerm_policy_set_definition.tagging:
        id: *tagging
        display_name: Tagging
        policy_type: Custom
        policy_definition_group: [{name: Ownership}]
        policy_definition_reference: [{reference_id: owner, policy_definition_id: *owner, policy_group_names: [Ownership]}]
      azurerm_subscription_policy_assignment.tagging:
        {id: *assignment, display_name: Tagging for the plants, policy_definition_id: *tagging, enforce: true, parameters: ""}

history:
  - days_ago: 65
    set: {clouds/google/objects/key-creation/spec/rules/0/enforce: false}
  - days_ago: 61
    set: {clouds/google/objects/key-creation/spec/rules/0/enforce: true}

  - days_ago: 54
    add: {clouds/google/objects/locations/spec/rules/0/values/allowedValues: in:us-central1-locations}
  - days_ago: 44 # The code follows the cloud, and a person agrees.
    add: {states/google-organization/resources/google_org_policy_policy.locations/spec/0/rules/0/values/0/allowed_values: in:us-central1-locations}
  - days_ago: 42
    triage:
      - {of: gcp.resourceLocations, by: security-reviewer, comment: The new plant's region was approved., confirm: true}

  - days_ago: 45 # An apply of the set, in which this provider leaves the groups out.
    by: terraform@example.com
    remove: [clouds/azure/objects/tagging/properties/policyDefinitions/0/groupNames]
  - days_ago: 38
    triage:
      - {of: Tagging, by: platform-lead, assign: platform-lead, comment: Applying again changed nothing. It waits for the provider upgrade.}

  - days_ago: 32 # For four days the export fails, and nothing is known of Google Cloud.
    set: {clouds/google/error: {error: {code: 403, message: Permission 'orgpolicy.policies.list' denied}}}
  - days_ago: 28
    remove: [clouds/google/error]

  - days_ago: 22
    remove: [clouds/google/objects/public-sql]
    triage:
      - {of: sql.restrictPublicIp, by: security-reviewer, acknowledge: true, assign: platform-lead}
  - days_ago: 18
    set: {clouds/google/objects/public-sql: {name: *public-sql, spec: *enforced}}

  - days_ago: 7
    set:
      clouds/google/objects/override:
        name: projects/600000000001/policies/iam.disableServiceAccountKeyCreation
        spec: {rules: [{enforce: false}]}
