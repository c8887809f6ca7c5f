apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {cost-center: cc-1234}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: cluster
data:
  stage: production
