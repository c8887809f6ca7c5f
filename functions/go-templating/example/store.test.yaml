version: 1
cases:
- name: composes a tagged bucket for each name
  mode: render
  expect:
    count: 2
    resources:
      bucket-images:
        spec: {forProvider: {region: eu-west-1, tags: {Name: images, team: payments}}}

- name: needs no tags
  mode: render
  patchXR: {spec: {tags: null}}
  expect:
    resources:
      bucket-invoices: {spec: {forProvider: {tags: {Name: invoices, team: null}}}}

- name: reports its buckets and follows the list
  inputs:
    standIns:
    - resource: bucket-images
      status: {atProvider: {arn: "arn:aws:s3:::images"}}
  expect:
    ready: true
    survivesFaults: true
    xr: {status: {arns: {$contains: "arn:aws:s3:::images"}}}
  steps:
  - name: a name that is taken out loses its bucket
    patchXR: {spec: {buckets: [images]}}
    expect: {deleted: [bucket-invoices]}
  - name: an empty list is refused, and deletes nothing
    patchXR: {spec: {buckets: []}}
    expect: {failure: must name at least one bucket, count: 1}
