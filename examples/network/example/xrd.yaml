apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: networks.platform.example.org
spec:
  group: platform.example.org
  names: {kind: Network, plural: networks}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        description: A private network with subnets.
        type: object
        properties:
          spec:
            type: object
            required: [region]
            properties:
              region:
                description: Where the network is.
                type: string
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: a network cannot move}
              cidrBlock:
                description: The addresses of the whole network.
                type: string
                format: cidr
                default: 10.0.0.0/16
              dedicated:
                description: Whether machines in the network get hardware of their own.
                type: boolean
              subnets:
                description: The subnets, by name.
                type: object
                additionalProperties:
                  type: object
                  required: [cidrBlock]
                  properties:
                    cidrBlock:
                      description: The addresses of this subnet.
                      type: string
                      format: cidr
                    access:
                      description: Whether machines in it get a public address.
                      type: string
                      enum: [Private, Public]
                      default: Private
          status:
            type: object
            properties:
              vpcId:
                description: The cloud's name for the network.
                type: string
