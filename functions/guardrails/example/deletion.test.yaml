version: 1
cases:
- name: dropping the main database fails until the XR allows it
  expect: {ready: true}
  steps:
  - patchXR: {spec: {instances: []}}
    expect:
      failure: is no longer composed and would be deleted
      resources: {db-main: {}}
  - patchXR: {metadata: {annotations: {guardrails.fn.crossplane.io/allow-deletion: db-main}}}
    expect: {deleted: [db-main]}

- name: another database is kept as last applied until the XR allows its deletion
  patchXR: {spec: {instances: [main, reports]}}
  expect: {ready: true}
  steps:
  - patchXR: {spec: {instances: [main], storageGB: 50}}
    expect:
      ready: true
      held: [db-reports]
      resources:
        db-main: {spec: {forProvider: {allocatedStorage: 50}}}
        db-reports: {spec: {forProvider: {allocatedStorage: 20, engine: postgres}}}
      results: [{severity: Warning, message: is no longer composed and is kept}]
  - patchXR: {metadata: {annotations: {guardrails.fn.crossplane.io/allow-deletion: "other, db-reports"}}}
    expect:
      deleted: [db-reports]
      conditions: [{type: DeletionsAllowed, status: "True"}]

- name: a production database is protected until its tier changes
  patchXR: {spec: {tier: production}}
  expect:
    ready: true
    resources:
      db-main-protection:
        kind: Usage
        spec: {of: {kind: Instance}, by: null, reason: {$contains: production data}}
  steps:
  - name: the annotation does not lift a protection
    patchXR:
      metadata: {annotations: {guardrails.fn.crossplane.io/allow-deletion: db-main}}
      spec: {instances: []}
    expect:
      failure: "but it is protected: It holds production data"
  - patchXR: {spec: {tier: development}}
    expect: {deleted: [db-main, db-main-protection]}

- name: guards and protections do not block the deletion of the XR
  patchXR: {spec: {tier: production}}
  expect: {ready: true, survivesFaults: true}
  steps:
  - deleteXR: background
    expect: {absent: [db-main, db-main-protection]}
