apiVersion: example.org/v1
kind: Storage
metadata:
  name: invoices
  namespace: shop
spec:
  stage: production
