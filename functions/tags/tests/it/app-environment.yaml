apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: app-environment
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: AppEnvironment}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-app-environment}
  - step: untag
    functionRef: {name: function-untag}
  - step: tags
    functionRef: {name: function-tags}
    input:
      apiVersion: tags.fn.crossplane.io/v1
      kind: Tags
      tags:
      - {key: namespace, from: Namespace, field: metadata.name}
      required: [namespace]
