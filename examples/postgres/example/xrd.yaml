apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xpostgresinstances.example.org
spec:
  group: example.org
  names: {kind: XPostgresInstance, plural: xpostgresinstances}
  claimNames: {kind: PostgresInstance, plural: postgresinstances}
  connectionSecretKeys: [host, port, username, password]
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
            required: [storageGB, version, tier]
            properties:
              storageGB: {type: integer, minimum: 20}
              version: {type: string, enum: ["15", "16", "17"], default: "17"}
              tier: {type: string, enum: [development, production], default: development}
          status:
            type: object
            properties:
              id: {type: string}
