apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-auto-ready
  annotations:
    meta.crossplane.io/description: Marks composed resources as ready when they are.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
