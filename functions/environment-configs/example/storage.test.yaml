version: 1
cases:
- name: lays the stage's config over the company's and the defaults
  expect:
    ready: true
    resources:
      bucket:
        spec:
          forProvider:
            region: eu-central-1
            tags: {managed-by: crossplane, company: example, backup: daily}

- name: keeps the company's region where the stage has none
  mode: render
  patchXR: {spec: {stage: development}}
  expect:
    context:
      apiextensions.crossplane.io/environment: {region: eu-west-1, tags: {backup: never}}

- name: fails for a stage that has no config
  mode: render
  patchXR: {spec: {stage: qa}}
  expect:
    failure: needs exactly one EnvironmentConfig
