version: 1
cases:
- name: starts with the VPC alone
  mode: render
  expect:
    ready: false
    count: 1
    results:
    - message: because "vpc" is not fully ready (0 of 1)

- name: withholds nothing when the condition is false
  mode: render
  patchXR: {spec: {ordered: false}}
  expect:
    count: 3

- name: lives and dies in order
  expect:
    ready: true
    count: 5
    creationOrder: [vpc, subnet-a]
    survivesFaults: true
  steps:
  - name: the subnets and their Usages outlast an unready VPC
    standIns: [{resource: vpc, state: stuck}]
    expect: {ready: false, count: 5}
  - deleteXR: background
    expect:
      deletionOrder: [subnet-a, vpc]
