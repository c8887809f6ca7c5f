apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: apps
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{- $xr := .observed.composite.resource }}
          apiVersion: s3.aws.m.upbound.io/v1beta1
          kind: Bucket
          metadata:
            annotations:
              {{ setResourceNameAnnotation "bucket" }}
          spec:
            forProvider: {region: eu-west-1}
          ---
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            annotations:
              {{ setResourceNameAnnotation "deployment" }}
          spec:
            selector:
              matchLabels: {app: {{ $xr.metadata.name | quote }}}
            template:
              metadata:
                labels: {app: {{ $xr.metadata.name | quote }}}
              spec:
                containers:
                - {name: app, image: {{ $xr.spec.image | quote }}}
  - step: auto-ready
    functionRef: {name: function-auto-ready}
    input:
      apiVersion: autoready.fn.crossplane.io/v1beta1
      kind: Input
      # Ignored without --feature-gates=CELHealthcheckCustomizations=true.
      celHealthCheckCustomization:
        s3.aws.m.upbound.io_v1beta1_Bucket: >-
          has(object.status) && has(object.status.atProvider) && has(object.status.atProvider.arn)
