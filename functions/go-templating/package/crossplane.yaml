apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-go-templating
  annotations:
    meta.crossplane.io/description: Composes resources from a Go template.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
