apiVersion: example.org/v1
kind: Database
metadata:
  name: orders
  namespace: shop
  labels: {team: checkout, project: storefront}
spec:
  region: eu-west-1
  tier: development
  storageGB: 20
  encrypted: true
  public: false
  instances: [main]
