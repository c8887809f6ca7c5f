apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-tags
  annotations:
    meta.crossplane.io/description: Puts cost tags on every composed resource that can take them.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
