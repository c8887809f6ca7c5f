version: 1
inputs:
  xr: claim.yaml
cases:
- name: a claim gets a private, encrypted RDS instance and its connection details
  inputs:
    standIns:
    - {resource: database, connectionDetails: {host: orders.example.org}}
  expect:
    ready: true
    resources:
      database:
        kind: Instance
        spec:
          forProvider: {allocatedStorage: 50, engineVersion: "17", storageEncrypted: true, publiclyAccessible: false}
    connectionDetails: {host: orders.example.org, port: "5432", username: postgres}
    survivesFaults: true

- name: the same claim gets a Cloud SQL instance with no public address
  inputs:
    composition: composition-gcp.yaml
    standIns:
    - {resource: database, connectionDetails: {privateIP: 10.0.0.3, attribute.root_password: generated}}
  expect:
    ready: true
    resources:
      database:
        kind: DatabaseInstance
        spec:
          forProvider:
            databaseVersion: POSTGRES_17
            settings: {diskSize: 50, ipConfiguration: {ipv4Enabled: false, sslMode: ENCRYPTED_ONLY}}
    connectionDetails: {host: 10.0.0.3}

- name: production is larger and protected
  patchXR: {spec: {tier: production}}
  expect:
    resources:
      database: {spec: {forProvider: {multiAz: true}}}
      database-protection: {kind: ClusterUsage, spec: {reason: a production database}}

- name: a database does not change clouds
  steps:
  - composition: composition-gcp.yaml
    expect:
      failure: exists in another cloud
      resources:
        database: {kind: Instance}
