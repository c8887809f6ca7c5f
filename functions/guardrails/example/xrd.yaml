apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: databases.example.org
spec:
  scope: Namespaced
  group: example.org
  names: {kind: Database, plural: databases}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              region: {type: string}
              tier: {type: string, enum: [development, production], default: development}
              storageGB: {type: integer, default: 20}
              encrypted: {type: boolean, default: true}
              public: {type: boolean, default: false}
              instances: {type: array, items: {type: string}, default: [main]}
