---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.@SHORT_NAME@.fn.example.org
spec:
  group: @SHORT_NAME@.fn.example.org
  names:
    kind: Input
    plural: inputs
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: What a Composition gives this function as its step's input.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          port:
            description: The port that the containers listen on.
            maximum: 65535
            minimum: 0
            type: integer
        required:
        - port
        type: object
    served: true
    storage: true
