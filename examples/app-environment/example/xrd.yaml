---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: appenvironments.example.org
spec:
  group: example.org
  names:
    kind: AppEnvironment
    plural: appenvironments
  scope: Namespaced
  versions:
  - name: v1
    referenceable: true
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              environment:
                description: Such as `staging` or `production`.
                type: string
              instanceClass:
                description: The database's instance class, such as `db.t4g.micro`.
                type: string
              region:
                description: The AWS region.
                type: string
            required:
            - instanceClass
            - region
            - environment
            type: object
          status:
            properties:
              databaseArn:
                type: string
              roleArn:
                type: string
              vpcId:
                type: string
            type: object
        type: object
    served: true
