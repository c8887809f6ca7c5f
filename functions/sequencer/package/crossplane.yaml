apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-sequencer
  annotations:
    meta.crossplane.io/description: Creates resources in order, and deletes them in the opposite order.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
