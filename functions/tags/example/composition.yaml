apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: storages
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Storage}
  mode: Pipeline
  pipeline:
  - step: environment
    functionRef: {name: function-environment-configs}
    input:
      apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
      kind: Input
      spec:
        environmentConfigs: [{type: Reference, ref: {name: cluster}}]
  - step: compose
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          ---
          apiVersion: s3.aws.m.upbound.io/v1beta1
          kind: Bucket
          metadata:
            annotations:
              {{ setResourceNameAnnotation "aws-bucket" }}
          spec:
            forProvider: {region: eu-west-1, tags: {stage: archive, managed-by: hand}}
          ---
          apiVersion: s3.aws.m.upbound.io/v1beta1
          kind: BucketVersioning
          metadata:
            annotations:
              {{ setResourceNameAnnotation "aws-versioning" }}
          spec:
            forProvider: {region: eu-west-1, bucketSelector: {matchControllerRef: true}}
          ---
          apiVersion: sns.aws.example.org/v1
          kind: Topic
          metadata:
            annotations:
              {{ setResourceNameAnnotation "aws-topic" }}
          spec:
            forProvider: {region: eu-west-1, name: media, tags: [{key: purpose, value: uploads}]}
          ---
          apiVersion: azure.m.upbound.io/v1beta1
          kind: ResourceGroup
          metadata:
            annotations:
              {{ setResourceNameAnnotation "azure-group" }}
          spec:
            forProvider: {location: West Europe, tags: {}}
          ---
          apiVersion: storage.gcp.m.upbound.io/v1beta1
          kind: Bucket
          metadata:
            annotations:
              {{ setResourceNameAnnotation "gcp-bucket" }}
          spec:
            forProvider: {location: EU}
  - step: auto-ready
    functionRef: {name: function-auto-ready}
  - step: tags
    functionRef: {name: function-tags}
    input:
      apiVersion: tags.fn.crossplane.io/v1
      kind: Tags
      tags:
      - {key: managed-by, value: crossplane, onConflict: Overwrite}
      - {key: team, label: team}
      - {key: namespace, from: Namespace, field: metadata.name}
      - {key: cost-center, from: Namespace, label: cost-center, default: shared}
      - {key: stage, from: Environment, field: stage}
      - {field: spec.tags}
      required: [team, project]
      onInvalid: Normalize
      # From v2.2 on Crossplane serves schemas, and neither of these is needed.
      exclude: [{kind: BucketVersioning}]
      rules:
      - match: [{group: storage.gcp.*, kind: Bucket}]
        path: spec.forProvider.labels
