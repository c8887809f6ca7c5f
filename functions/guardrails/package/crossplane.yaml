apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-guardrails
  annotations:
    meta.crossplane.io/description: Checks composed resources against policies, and guards them against deletion.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
