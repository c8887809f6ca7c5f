apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-operation
spec:
  package: registry.example.org/function-operation:v0.1.0
