---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: storages.example.org
spec:
  group: example.org
  names:
    kind: Storage
    plural: storages
  scope: Namespaced
  versions:
  - name: v1
    referenceable: true
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              names:
                description: One bucket for each. Removing a name deletes its bucket.
                items:
                  type: string
                type: array
              region:
                description: Where the buckets are.
                type: string
            required:
            - names
            type: object
          status:
            properties:
              readyBuckets:
                description: How many of the buckets are ready.
                minimum: 0
                type: integer
            type: object
        type: object
    served: true
