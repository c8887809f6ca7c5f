apiVersion: example.org/v1
kind: PostgresInstance
metadata:
  name: orders
  namespace: default
spec:
  storageGB: 50
  writeConnectionSecretToRef:
    name: orders-db
