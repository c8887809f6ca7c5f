---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.autoready.fn.crossplane.io
spec:
  group: autoready.fn.crossplane.io
  names:
    kind: Input
    plural: inputs
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: How the readiness of composed resources is decided.
        properties:
          apiVersion:
            type: string
          celHealthCheckCustomization:
            additionalProperties:
              type: string
            description: "A CEL rule over `object` for each type, named as `<group>_<version>_<Kind>`."
            type: object
          celHealthCheckCustomizationFrom:
            description: The path of more such rules in the context.
            type: string
          kind:
            type: string
          metadata:
            type: object
          ttl:
            description: How long the response may be reused, such as `5m`.
            type: string
        type: object
    served: true
    storage: true
