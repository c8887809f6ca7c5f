apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: postgres
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XPostgres}
  writeConnectionSecretsToNamespace: crossplane-system
  resources:
  - name: instance
    base:
      apiVersion: rds.aws.upbound.io/v1beta1
      kind: Instance
      spec:
        forProvider:
          engine: postgres
          tags: {managed-by: crossplane}
    patches:
    - type: FromCompositeFieldPath
      fromFieldPath: spec.storageGB
      toFieldPath: spec.forProvider.allocatedStorage
    - fromFieldPath: spec.region
      toFieldPath: spec.forProvider.region
    - fromFieldPath: spec.claimRef.name
      toFieldPath: spec.forProvider.identifier
      transforms:
      - type: string
        string: {fmt: "%s-db"}
    - type: CombineFromComposite
      combine:
        strategy: string
        variables:
        - fromFieldPath: metadata.labels[crossplane.io/claim-namespace]
        - fromFieldPath: metadata.labels[crossplane.io/claim-name]
        string: {fmt: "%s_%s"}
      toFieldPath: spec.forProvider.dbName
    - fromFieldPath: spec.tags
      toFieldPath: spec.forProvider.tags
      policy:
        mergeOptions: {keepMapValues: true}
    connectionDetails:
    - fromConnectionSecretKey: password
