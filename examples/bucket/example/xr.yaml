apiVersion: example.org/v1
kind: Storage
metadata:
  name: shop
  namespace: default
spec:
  names: [assets, logs]
