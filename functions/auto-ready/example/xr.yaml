apiVersion: example.org/v1
kind: App
metadata:
  name: storefront
  namespace: shop
spec:
  image: registry.example.org/storefront:v1
