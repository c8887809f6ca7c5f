version: 1
inputs:
  schemas: [../schemas]
cases:
- name: sends only what was set
  mode: render
  expect:
    count: 1
    resources:
      vpc:
        spec:
          forProvider: {region: eu-west-1, cidrBlock: 10.0.0.0/16, tenancy: null, dnsSupport: null}

- name: asks for dedicated hardware
  mode: render
  patchXR: {spec: {dedicated: true}}
  expect:
    resources:
      vpc: {spec: {forProvider: {tenancy: dedicated}}}

- name: creates the subnets once the VPC has an ID
  expect:
    ready: true
    creationOrder: [vpc, subnet-web]
    survivesFaults: true
    xr: {status: {vpcId: {$exists: true}}}
    resources:
      subnet-web: {spec: {forProvider: {public: true, vpcId: {$exists: true}}}}
      subnet-data: {spec: {forProvider: {public: false}}}
