apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: postgres-gcp
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: XPostgresInstance
  writeConnectionSecretsToNamespace: crossplane-system
  mode: Pipeline
  pipeline:
  - step: database
    functionRef:
      name: function-postgres
    input:
      apiVersion: postgres.fn.example.org/v1
      kind: Input
      cloud: gcp
      region: europe-west1
      network: projects/example/global/networks/private
      secretNamespace: crossplane-system
