---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.postgres.fn.example.org
spec:
  group: postgres.fn.example.org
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
          cloud:
            description: Where databases are made.
            enum:
            - aws
            - gcp
            type: string
          kind:
            type: string
          metadata:
            type: object
          network:
            description: A DB subnet group on AWS; a VPC network's self link on GCP.
            type: string
          region:
            description: A region of that cloud.
            type: string
          secretNamespace:
            description: Where the provider keeps passwords and connection details.
            type: string
        required:
        - cloud
        - region
        - network
        - secretNamespace
        type: object
    served: true
    storage: true
