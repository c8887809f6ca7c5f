apiVersion: example.org/v1
kind: Site
metadata:
  name: shop
  namespace: default
  labels: {team: payments}
spec:
  region: eu-west-1
  subnets:
    web: {cidrBlock: 10.0.1.0/24}
  storageGB: 50
  version: "17"
  tier: development
  writeConnectionSecretToRef: {name: shop-db}
