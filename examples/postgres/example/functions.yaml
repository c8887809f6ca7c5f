apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-postgres
spec:
  package: registry.example.org/function-postgres:v0.1.0
