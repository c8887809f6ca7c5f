apiVersion: platform.example.org/v1
kind: Network
metadata:
  name: shop
  namespace: default
spec:
  region: eu-west-1
  subnets:
    web:
      cidrBlock: 10.0.1.0/24
      access: Public
    data:
      cidrBlock: 10.0.2.0/24
