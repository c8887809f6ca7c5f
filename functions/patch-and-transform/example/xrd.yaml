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
            required: [region, size]
            properties:
              region: {type: string}
              size: {type: string, enum: [small, large]}
              storageGB: {type: integer, default: 20}
          status:
            type: object
            properties:
              address: {type: string}
