apiVersion: example.org/v1
kind: XPostgresInstance
metadata:
  name: orders
spec:
  storageGB: 50
  version: "17"
  tier: development
