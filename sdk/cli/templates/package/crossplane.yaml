apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: @NAME@
  annotations:
    meta.crossplane.io/description: Composes a Deployment and a Service for each App.
spec:
  capabilities: [composition]
