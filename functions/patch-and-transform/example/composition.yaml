apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: databases
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Database}
  mode: Pipeline
  pipeline:
  - step: patch-and-transform
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      patchSets:
      - name: region
        patches:
        - fromFieldPath: spec.region
          toFieldPath: spec.forProvider.region
      resources:
      - name: instance
        base:
          apiVersion: rds.aws.m.upbound.io/v1beta1
          kind: Instance
          spec:
            forProvider: {engine: postgres, username: app}
        patches:
        - type: PatchSet
          patchSetName: region
        - type: CombineFromComposite
          combine:
            strategy: string
            variables:
            - fromFieldPath: metadata.namespace
            - fromFieldPath: metadata.name
            string: {fmt: "%s-%s"}
          toFieldPath: spec.forProvider.identifier
        - fromFieldPath: spec.size
          toFieldPath: spec.forProvider.instanceClass
          transforms:
          - type: map
            map: {small: db.t4g.micro, large: db.m7g.large}
        - fromFieldPath: spec.storageGB
          toFieldPath: spec.forProvider.allocatedStorage
          transforms:
          - type: math
            math: {type: ClampMin, clampMin: 20}
        - type: ToCompositeFieldPath
          fromFieldPath: status.atProvider.address
          toFieldPath: status.address
        connectionDetails:
        - {name: port, type: FromValue, value: "5432"}
        - {name: host, type: FromFieldPath, fromFieldPath: status.atProvider.address}
      - name: record
        base:
          apiVersion: route53.aws.m.upbound.io/v1beta1
          kind: Record
          spec:
            forProvider: {type: CNAME, ttl: 300, zoneId: Z0123456789}
        patches:
        - fromFieldPath: metadata.name
          toFieldPath: spec.forProvider.name
          transforms:
          - type: string
            string: {type: Format, fmt: "%s.db.example.org"}
        # The record is not created until the instance has an address.
        - fromFieldPath: status.address
          toFieldPath: spec.forProvider.records[0]
          policy: {fromFieldPath: Required}
