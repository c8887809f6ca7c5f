version: 1
cases:
- name: each cloud gets its own form of the tags, and the XR settles
  expect:
    ready: true
    conditions: [{type: Tagged, status: "True", reason: AllTagged}]
    resources:
      azure-group:
        spec:
          forProvider:
            tags:
              managed-by: crossplane
              team: Checkout
              namespace: shop
              cost-center: cc-1234
              stage: production
              project: storefront
      gcp-bucket: {spec: {forProvider: {tags: null, labels: {team: checkout}}}}
      aws-topic: {spec: {forProvider: {tags: {$contains: {key: team, value: Checkout}}}}}
      aws-versioning: {spec: {forProvider: {tags: null}}}

- name: an earlier step's tag stays, unless ours overwrites
  mode: render
  expect:
    resources:
      aws-bucket: {spec: {forProvider: {tags: {stage: archive, managed-by: crossplane}}}}

- name: a tag follows its source, falls back to its default, and goes with its source
  patchXR: {spec: {tags: {campaign: winter}}}
  expect:
    resources:
      aws-bucket: {spec: {forProvider: {tags: {campaign: winter}}}}
  steps:
  - patchXR: {metadata: {labels: {team: Search}}, spec: {tags: {campaign: null}}}
    expect:
      resources:
        aws-bucket: {spec: {forProvider: {tags: {team: Search, campaign: null}}}}
  - patch: {resource: Namespace/shop, with: {metadata: {labels: null}}}
    expect:
      resources:
        aws-bucket: {spec: {forProvider: {tags: {cost-center: shared}}}}

- name: a required tag without a value fails the pipeline
  mode: render
  patchXR: {metadata: {labels: null}}
  expect:
    failure: '"aws-bucket" (Bucket): the required tag "team" has no value'

- name: keys and values are normalized for each cloud
  mode: render
  patchXR: {spec: {tags: {example.org/Owner: R&D}}}
  expect:
    resources:
      aws-bucket: {spec: {forProvider: {tags: {example.org/Owner: R_D}}}}
      azure-group: {spec: {forProvider: {tags: {example.org_Owner: R&D}}}}
      gcp-bucket: {spec: {forProvider: {labels: {example_org_owner: r_d}}}}
