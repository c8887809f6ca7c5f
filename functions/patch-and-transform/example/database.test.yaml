version: 1
inputs:
  standIns:
  - resource: instance
    status: {atProvider: {address: orders.rds.example.org}}
cases:
- name: patches the instance, and withholds the record
  mode: render
  expect:
    ready: false
    resources:
      instance:
        spec:
          forProvider:
            region: eu-west-1
            identifier: shop-orders
            instanceClass: db.t4g.micro
            allocatedStorage: 20
    absent: [record]
    results:
    - {severity: Warning, message: not adding new composed resource "record"}

- name: maps the size
  mode: render
  patchXR: {spec: {size: large, storageGB: 100}}
  expect:
    resources:
      instance: {spec: {forProvider: {instanceClass: db.m7g.large, allocatedStorage: 100}}}

- name: points the record at the instance, and writes the connection Secret
  expect:
    ready: true
    creationOrder: [instance, record]
    xr: {status: {address: orders.rds.example.org}}
    resources:
      record: {spec: {forProvider: {name: orders.db.example.org, records: [orders.rds.example.org]}}}
      orders-connection-secret: {metadata: {name: orders-connection}, data: {port: NTQzMg==}}
