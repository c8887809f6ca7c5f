# A small stand-in for a provider's CRD. Real ones are used in the same way.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: subnets.cloud.example.org
spec:
  group: cloud.example.org
  names: {kind: Subnet, plural: subnets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        description: A part of a VPC.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [forProvider]
            properties:
              forProvider:
                type: object
                required: [region]
                properties:
                  region: {type: string, description: Where it is.}
                  cidrBlock: {type: string, format: cidr, description: Its addresses.}
                  vpcId: {type: string, description: The VPC that it is in.}
                  public: {type: boolean, description: Whether its machines get a public address.}
          status:
            type: object
            properties:
              atProvider:
                type: object
                properties:
                  id: {type: string, description: The cloud's name for it.}
              conditions:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
