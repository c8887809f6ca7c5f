apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xpostgreses.example.org
spec:
  group: example.org
  names: {kind: XPostgres, plural: xpostgreses}
  claimNames: {kind: Postgres, plural: postgreses}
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
              region: {type: string, default: eu-west-1}
              storageGB: {type: integer}
              tags: {type: object, additionalProperties: {type: string}}
