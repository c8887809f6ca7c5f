apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: networks.example.org
spec:
  group: example.org
  names: {kind: Network, plural: networks}
  claimNames: {kind: Site, plural: sites}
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
              region: {type: string}
              subnets: {type: object, x-kubernetes-preserve-unknown-fields: true}
              storageGB: {type: integer}
              version: {type: string}
              tier: {type: string}
          status:
            type: object
            properties:
              vpcId: {type: string}
              id: {type: string}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: company
data: {costCenter: "42"}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: ireland
  labels: {region: eu-west-1}
data: {pager: dublin}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: backups, namespace: default}
data: {days: "7"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: backups, namespace: crossplane-system}
data: {days: "30"}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: sites
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Network}
  writeConnectionSecretsToNamespace: crossplane-system
  mode: Pipeline
  pipeline:
  - step: environment
    functionRef: {name: function-environment-configs}
    input:
      apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
      kind: Input
      spec:
        environmentConfigs:
        - ref: {name: company}
        - ref: {name: missing}
        - type: Selector
          selector:
            matchLabels: [{key: region, valueFromFieldPath: spec.region}]
        policy: {resolution: Optional}
  - step: network
    functionRef: {name: function-network}
  - step: database
    functionRef: {name: function-postgres}
    input:
      apiVersion: postgres.fn.example.org/v1
      kind: Input
      cloud: aws
      region: eu-west-1
      network: private
      secretNamespace: crossplane-system
  - step: alarm
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - name: alarm
        base: {apiVersion: cloud.example.org/v1, kind: Alarm}
        patches:
        - {type: FromEnvironmentFieldPath, fromFieldPath: pager, toFieldPath: spec.forProvider.pager}
  # Written the unsafe way: without the guard below, a missing ID deletes the backup.
  - step: backup
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
          kind: ExtraResources
          requirements:
            backups: {apiVersion: v1, kind: ConfigMap, matchName: backups, namespace: default}
          ---
          {{ with dig "resources" "database" "resource" "status" "atProvider" "id" "" .observed }}
          apiVersion: cloud.example.org/v1
          kind: Backup
          metadata:
            annotations: {gotemplating.fn.crossplane.io/composition-resource-name: backup}
          spec:
            forProvider:
              databaseId: {{ . }}
              days: "{{ range dig "requiredResources" "backups" "items" list $ }}{{ .resource.data.days }}{{ end }}"
          {{ end }}
  - step: ready
    functionRef: {name: function-auto-ready}
  - step: order
    functionRef: {name: function-sequencer}
    input:
      apiVersion: sequencer.fn.crossplane.io/v1beta1
      kind: Input
      resetCompositeReadiness: true
      enableDeletionSequencing: true
      replayDeletion: true
      usageVersion: v1
      rules:
      - sequence: [vpc, database]
  - step: tags
    functionRef: {name: function-tags}
    input:
      apiVersion: tags.fn.crossplane.io/v1
      kind: Tags
      tags:
      - {key: team, from: Claim, label: team}
      - {key: namespace, from: Namespace, label: kubernetes.io/metadata.name}
      - {key: cost-center, from: Environment, field: costCenter}
      rules:
      - {match: [{group: cloud.example.org}, {group: rds.aws.*}], path: spec.forProvider.tags}
  - step: guardrails
    functionRef: {name: function-guardrails}
    input:
      apiVersion: guardrails.fn.crossplane.io/v1
      kind: Guardrails
      policies:
      - name: storage
        match: [{kind: Instance}]
        validations:
        - {expression: object.spec.forProvider.allocatedStorage <= 100, message: it is too large}
      deletionGuards:
      - {match: [{kind: Backup}], action: Keep}
