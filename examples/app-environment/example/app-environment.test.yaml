version: 1
cases:
- name: the first reconcile composes only what needs nothing
  mode: render
  expect:
    ready: false
    count: 2
    resources:
      vpc: {spec: {forProvider: {tags: {team: payments, environment: staging}}}}
      bucket: {}
    conditions:
    - {type: NeedsMet, status: "False", message: '"subnet-a" waits for status.atProvider.id of "vpc"'}

- name: lives and dies in order
  expect:
    ready: true
    creationOrder: [vpc, subnet-a, subnet-group, database, connection-secret]
    resources:
      database: {metadata: {name: shop-staging-db}}
      role: {spec: {forProvider: {inlinePolicy: [{policy: {$contains: "arn:"}}]}}}
    xr: {status: {vpcId: {$exists: true}}}
    survivesFaults: true
  steps:
  - deleteXR: background
    expect:
      deletionOrder: [database, vpc]

- name: a missing ID holds the database
  steps:
  - patch: {resource: security-group, with: {status: {atProvider: {id: null}}}}
    expect:
      ready: true
      held: [database]

- name: a failing database says why on the XR
  inputs:
    standIns:
    - {resource: database, state: failing, message: InsufficientDBInstanceCapacity}
  expect:
    ready: false
    conditions:
    - {type: ResourcesHealthy, status: "False", message: InsufficientDBInstanceCapacity}
