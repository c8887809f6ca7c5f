version: 1
inputs:
  # With the CRD of the step's input, a misspelt field in the Composition fails each case.
  schemas: ../package/input.yaml
cases:
- name: the first reconcile composes only the Deployment
  mode: render
  expect:
    ready: false
    absent: [service]
    resources:
      deployment:
        spec: {template: {spec: {containers: [image: "registry.example.org/shop:v1"]}}}

- name: the App becomes ready, and missing data deletes nothing
  expect:
    ready: true
    creationOrder: [deployment, service]
    resources:
      service: {spec: {ports: [targetPort: 8080]}}
    survivesFaults: true
