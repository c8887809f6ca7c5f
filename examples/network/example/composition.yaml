apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: network
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1
    kind: Network
  mode: Pipeline
  pipeline:
  - step: network
    functionRef:
      name: function-network
