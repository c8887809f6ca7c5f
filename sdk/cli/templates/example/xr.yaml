apiVersion: example.org/v1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  image: registry.example.org/shop:v1
