---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.bucket.fn.example.org
spec:
  group: bucket.fn.example.org
  names:
    kind: Input
    plural: inputs
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: What the platform team sets in the Composition.
        properties:
          apiVersion:
            type: string
          defaultRegion:
            description: The region of an XR that names none.
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - defaultRegion
        type: object
    served: true
    storage: true
