# A made-up wholesaler that runs on Power Platform. ../samples.py explains the format.
name: Northwind Traders

shared:
  - &connector {id: /providers/Microsoft.PowerApps/apis/shared_$each}
  - &business [azureblob, commondataserviceforapps, office365, sharepointonline, sql, teams]
  # Made-up vendors' connectors, for a list as long as a real tenant's blocked group.
  - &vendors [adatum, adventureworks, alpineski, bellows, cohovineyard, fincher, fourthcoffee, humongous, lamna, liberty, litware, lucerne,
              margies, munson, nodpublishers, proseware, relecloud, southridge, tailspin, treyresearch, vanarsdel, wideworld, wingtip, woodgrove]
  - &products [ads, calendar, chat, crm, drive, forms, mail, notes, payments, sign, sms, surveys, tasks, translate, video]
  - &salesforce {id: /providers/Microsoft.PowerApps/apis/shared_salesforce}
  - &docusign {id: /providers/Microsoft.PowerApps/apis/shared_docusign}
  - &rss {id: /providers/Microsoft.PowerApps/apis/shared_rss}
  - &sql {id: /providers/Microsoft.PowerApps/apis/shared_sql}
  - &no-rules {default_action_rule_behavior: "", action_rules: [], endpoint_rules: []}
  - &everywhere {environmentType: AllEnvironments, environments: [], defaultConnectorsClassification: General}
  - &declared
    environment_type: AllEnvironments
    environments: []
    default_connectors_classification: General
    business_connectors: []
    non_business_connectors: []
    blocked_connectors: []

clouds:
  power-platform:
    scopes: [tenant]
    objects:
      default:
        policyDefinition:
          <<: *everywhere
          name: 70000000-0000-4000-8000-000000000001
          displayName: Tenant default
          connectorGroups:
            - {classification: Confidential, connectors: !each [*business, *connector]}
            - {classification: General, connectors: [*rss]}
            - {classification: Blocked, connectors: !each [*vendors, *products, *connector]}
      finance:
        policyDefinition:
          name: 70000000-0000-4000-8000-000000000002
          displayName: Finance lockdown
          defaultConnectorsClassification: Blocked
          environmentType: OnlyEnvironments
          environments: [{name: 80000000-0000-4000-8000-000000000001}, {name: 80000000-0000-4000-8000-000000000002}]
          connectorGroups:
            - {classification: Confidential, connectors: [*sql]}
            # The service adds the connectors that cannot be blocked.
            - {classification: General, connectors: !each [[approvals, office365, onedriveforbusiness, planner, sharepointonline, teams], *connector]}
            - {classification: Blocked, connectors: []}
      sales:
        policyDefinition:
          <<: *everywhere
          name: 70000000-0000-4000-8000-000000000003
          displayName: Sales flows
          connectorGroups: [{classification: Confidential, connectors: [*salesforce]}]
      contracts:
        policyDefinition:
          <<: *everywhere
          name: 70000000-0000-4000-8000-000000000004
          displayName: Contract signing
          connectorGroups: [{classification: Confidential, connectors: [*docusign]}]

states:
  data-policies:
    provider: microsoft/power-platform 3.9.1
    resources:
      powerplatform_data_loss_prevention_policy.default:
        <<: *declared
        id: 70000000-0000-4000-8000-000000000001
        display_name: Tenant default
        business_connectors: !each [*business, *connector]
        non_business_connectors: [*rss]
        blocked_connectors: !each [*vendors, *products, *connector]
      powerplatform_data_loss_prevention_policy.finance:
        <<: *declared
        id: 70000000-0000-4000-8000-000000000002
        display_name: Finance lockdown
        default_connectors_classification: Blocked
        environment_type: OnlyEnvironments
        environments: [80000000-0000-4000-8000-000000000001, 80000000-0000-4000-8000-000000000002]
        business_connectors: [*sql]
  sales:
    provider: microsoft/power-platform 3.9.1
    resources:
      powerplatform_data_loss_prevention_policy.sales:
        {<<: *declared, id: 70000000-0000-4000-8000-000000000003, display_name: Sales flows, business_connectors: [{<<: [*salesforce, *no-rules]}]}
      powerplatform_data_loss_prevention_policy.contracts:
        {<<: *declared, id: 70000000-0000-4000-8000-000000000004, display_name: Contract signing, business_connectors: [{<<: [*docusign, *no-rules]}]}
    code: # Without action rules, neither default ever reaches the service.
      powerplatform_data_loss_prevention_policy.sales:
        business_connectors: [{<<: [*salesforce, *no-rules], default_action_rule_behavior: Allow}]
      powerplatform_data_loss_prevention_policy.contracts:
        business_connectors: [{<<: [*docusign, *no-rules], default_action_rule_behavior: Block}]

history:
  - days_ago: 66
    triage:
      - {of: Contract signing, by: security-reviewer, acknowledge: true, assign: platform-lead, comment: "The code says Block, but every action still works."}

  - days_ago: 52
    by: finance-admin@example.com
    remove: [clouds/power-platform/objects/finance/policyDefinition/environments/1]
  - days_ago: 46
    by: terraform@example.com
    add: {clouds/power-platform/objects/finance/policyDefinition/environments: {name: 80000000-0000-4000-8000-000000000002}}

  - days_ago: 34
    by: helpdesk@example.com
    set:
      clouds/power-platform/objects/trial:
        policyDefinition:
          <<: *everywhere
          name: 70000000-0000-4000-8000-000000000005
          displayName: Trial for the hack week
          connectorGroups: [{classification: Blocked, connectors: [*rss]}]
  - days_ago: 24
    remove: [clouds/power-platform/objects/trial]

  - days_ago: 13
    by: marketing-admin@example.com
    remove: [clouds/power-platform/objects/default/policyDefinition/connectorGroups/2/connectors/229]
    add: {clouds/power-platform/objects/default/policyDefinition/connectorGroups/1/connectors: {id: /providers/Microsoft.PowerApps/apis/shared_proseware-drive}}
  - days_ago: 3
    by: marketing-admin@example.com
    remove: [clouds/power-platform/objects/default/policyDefinition/connectorGroups/2/connectors/156]
    add: {clouds/power-platform/objects/default/policyDefinition/connectorGroups/0/connectors: {id: /providers/Microsoft.PowerApps/apis/shared_litware-mail}}
