version: 1
cases:
- name: is not ready before its resources exist
  mode: render
  expect: {ready: false, count: 2}

- name: becomes ready with the bucket and the Deployment
  expect: {ready: true}

- name: is not ready while the bucket is not
  inputs:
    standIns: [{resource: bucket, state: stuck}]
  expect: {ready: false}

- name: a CEL rule decides in place of the Ready condition
  inputs:
    functionArgs: {function-auto-ready: --feature-gates=CELHealthcheckCustomizations=true}
    standIns:
    - {resource: bucket, state: stuck, status: {atProvider: {arn: "arn:aws:s3:::storefront"}}}
  expect: {ready: true}
