---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.sequencer.fn.crossplane.io
spec:
  group: sequencer.fn.crossplane.io
  names:
    kind: Input
    plural: inputs
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: The order in which resources are created and deleted.
        properties:
          apiVersion:
            type: string
          cacheTTL:
            description: How long the response may be reused, such as `5m`.
            type: string
          enableDeletionSequencing:
            description: Adds Usages, so that a resource outlives those that follow it.
            type: boolean
          kind:
            type: string
          metadata:
            type: object
          replayDeletion:
            description: Copied into each Usage. The default is false.
            type: boolean
          resetCompositeReadiness:
            description: Marks the XR as not ready while a resource is withheld.
            type: boolean
          rules:
            description: Applied in order.
            items:
              properties:
                condition:
                  description: CEL over `observed`, `desired` and `context`. When it is false, nothing is withheld.
                  type: string
                deleteOnly:
                  description: Withholds nothing, and only adds Usages.
                  type: boolean
                sequence:
                  description: Regular expressions over resources' keys. Each waits for all those before it.
                  items:
                    type: string
                  type: array
              type: object
            type: array
          usageVersion:
            description: "`v1` selects the Usage API of Crossplane v1. The default is `v2`."
            enum:
            - v1
            - v2
            type: string
        type: object
    served: true
    storage: true
