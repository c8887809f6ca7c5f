apiVersion: example.org/v1
kind: Database
metadata:
  name: orders
  namespace: shop
spec:
  region: eu-west-1
  size: small
  storageGB: 5
