apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-network
spec:
  package: registry.example.org/platform/function-network:v0.1.0
