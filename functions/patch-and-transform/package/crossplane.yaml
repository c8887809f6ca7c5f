apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-patch-and-transform
  annotations:
    meta.crossplane.io/description: Composes resources from bases, patches and transforms.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
