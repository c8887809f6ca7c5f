apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-app-environment
  annotations:
    meta.crossplane.io/description: Composes an application's network, database, bucket and role on AWS.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
