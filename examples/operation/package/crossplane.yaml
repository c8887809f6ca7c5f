apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-operation
  annotations:
    meta.crossplane.io/description: Restarts Deployments when the ConfigMap or Secret that they use changes.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [operation]
