apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-postgres
  annotations:
    meta.crossplane.io/description: Composes a private, encrypted PostgreSQL database on AWS or GCP.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
