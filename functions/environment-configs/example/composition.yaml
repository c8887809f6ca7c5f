apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: storages
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Storage}
  mode: Pipeline
  pipeline:
  - step: environment-configs
    functionRef: {name: function-environment-configs}
    input:
      apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
      kind: Input
      spec:
        defaultData:
          tags: {managed-by: crossplane}
        environmentConfigs:
        - ref: {name: company}
        - type: Selector
          selector:
            matchLabels:
            - key: stage
              valueFromFieldPath: spec.stage
  - step: patch-and-transform
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - name: bucket
        base: {apiVersion: s3.aws.m.upbound.io/v1beta1, kind: Bucket}
        patches:
        - type: FromEnvironmentFieldPath
          fromFieldPath: region
          toFieldPath: spec.forProvider.region
        - type: FromEnvironmentFieldPath
          fromFieldPath: tags
          toFieldPath: spec.forProvider.tags
