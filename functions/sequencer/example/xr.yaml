apiVersion: example.org/v1
kind: Network
metadata:
  name: main
  namespace: shop
spec:
  region: eu-west-1
