apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: app-environment
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: AppEnvironment
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-app-environment
