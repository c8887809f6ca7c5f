apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-bucket
  annotations:
    meta.crossplane.io/description: Composes an S3 bucket for each name that an XR lists.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
