apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: @NAME@
spec:
  package: registry.example.org/team/@NAME@:v0.1.0
