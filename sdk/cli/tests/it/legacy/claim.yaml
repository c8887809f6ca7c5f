apiVersion: example.org/v1
kind: Postgres
metadata:
  name: orders
  namespace: shop
spec:
  storageGB: 50
  tags: {team: checkout, managed-by: hand}
