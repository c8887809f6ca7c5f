apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-bucket
spec:
  package: registry.example.org/function-bucket:v0.1.0
