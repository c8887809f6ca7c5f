version: 1
cases:
- name: the XR's region wins over the default
  mode: render
  patchXR: {spec: {region: eu-north-1}}
  expect:
    ready: false
    resources:
      assets: {kind: Bucket, spec: {forProvider: {region: eu-north-1}}}

- name: buckets follow the list
  expect:
    ready: true
    xr: {status: {readyBuckets: 2}}
    resources:
      logs: {spec: {forProvider: {region: eu-west-1}}}
    survivesFaults: true
  steps:
  - patchXR: {spec: {names: [assets]}}
    expect:
      deleted: [logs]
      xr: {status: {readyBuckets: 1}}
