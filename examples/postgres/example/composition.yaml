apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: postgres-aws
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
      cloud: aws
      region: eu-west-1
      network: private
      secretNamespace: crossplane-system
