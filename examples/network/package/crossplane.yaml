apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-network
  annotations:
    meta.crossplane.io/description: Composes a VPC and its subnets.
    meta.crossplane.io/license: Apache-2.0
