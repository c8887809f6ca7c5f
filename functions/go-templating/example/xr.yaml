apiVersion: example.org/v1
kind: Store
metadata:
  name: shop
  namespace: default
spec:
  region: eu-west-1
  buckets: [images, invoices]
  tags: {team: payments}
