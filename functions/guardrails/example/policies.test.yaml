version: 1
cases:
- name: a compliant database becomes ready
  expect:
    ready: true
    count: 1
    conditions: [{type: DeletionsAllowed, status: "True"}]

- name: the team and project labels are required
  mode: render
  patchXR: {metadata: {labels: null}}
  expect:
    failure: 'policy "ownership" on the XR: it needs the labels team, project'

- name: all violations are reported at once
  mode: render
  patchXR: {spec: {encrypted: false, public: true, region: us-east-1}}
  expect:
    failure: >-
      policy "safe-databases" on "db-main": its storage must be encrypted;
      policy "safe-databases" on "db-main": it must not be public;
      policy "regions" on "db-main": the region us-east-1 is not allowed

- name: storage is capped over all instances
  mode: render
  patchXR: {spec: {storageGB: 300, instances: [main, reports]}}
  expect:
    failure: it has 600 GB of storage, and the cap is 500

- name: the number of resources is capped
  mode: render
  patchXR: {spec: {instances: [main, a, b, c]}}
  expect:
    failure: it has more than 3 resources

- name: a denied change leaves the database as it was
  expect: {ready: true}
  steps:
  - patchXR: {spec: {public: true}}
    expect:
      failure: it must not be public
      resources:
        db-main: {spec: {forProvider: {publiclyAccessible: false}}}

- name: a warning lets the change through
  expect: {ready: true}
  steps:
  - patchXR: {spec: {storageGB: 10}}
    reconciles: 1
    expect:
      results: [{severity: Warning, message: AWS cannot shrink its storage}]
      resources:
        db-main: {spec: {forProvider: {allocatedStorage: 10}}}

- name: a policy that would run without end is stopped
  mode: render
  inputs:
    composition:
      apiVersion: apiextensions.crossplane.io/v1
      kind: Composition
      metadata: {name: databases}
      spec:
        compositeTypeRef: {apiVersion: example.org/v1, kind: Database}
        mode: Pipeline
        pipeline:
        - step: guardrails
          functionRef: {name: function-guardrails}
          input:
            apiVersion: guardrails.fn.crossplane.io/v1
            kind: Guardrails
            policies:
            - name: runaway
              target: Composite
              validations:
              - expression: cel.bind(n, lists.range(9999), n.all(a, n.all(b, n.all(c, n.all(d, true)))))
  expect:
    failure: "validations[0]: stopped: the expression passed its cost limit"
