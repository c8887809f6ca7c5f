apiVersion: example.org/v1
kind: Storage
metadata:
  name: media
  namespace: shop
  labels: {team: Checkout}
spec:
  tags: {project: storefront}
