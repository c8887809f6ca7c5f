apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-app-environment
spec:
  package: registry.example.org/function-app-environment:v0.1.0
