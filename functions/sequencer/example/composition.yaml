apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: networks
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Network}
  mode: Pipeline
  pipeline:
  - step: patch-and-transform
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - name: vpc
        base:
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: VPC
          spec:
            forProvider: {cidrBlock: 10.0.0.0/16}
        patches:
        - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
      - name: subnet-a
        base:
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: Subnet
          spec:
            forProvider:
              cidrBlock: 10.0.0.0/24
              vpcIdSelector: {matchControllerRef: true}
        patches:
        - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
      - name: subnet-b
        base:
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: Subnet
          spec:
            forProvider:
              cidrBlock: 10.0.1.0/24
              vpcIdSelector: {matchControllerRef: true}
        patches:
        - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
  - step: sequencer
    functionRef: {name: function-sequencer}
    input:
      apiVersion: sequencer.fn.crossplane.io/v1beta1
      kind: Input
      enableDeletionSequencing: true
      replayDeletion: true
      resetCompositeReadiness: true
      rules:
      - sequence: [vpc, subnet-.*]
        condition: observed.composite.resource.spec.ordered
