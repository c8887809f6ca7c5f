apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: databases
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Database}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{- $spec := .observed.composite.resource.spec }}
          {{- range $spec.instances }}
          ---
          apiVersion: rds.aws.m.upbound.io/v1beta1
          kind: Instance
          metadata:
            annotations:
              {{ setResourceNameAnnotation (print "db-" .) }}
          spec:
            forProvider:
              region: {{ $spec.region | quote }}
              engine: postgres
              instanceClass: db.t4g.micro
              allocatedStorage: {{ $spec.storageGB }}
              storageEncrypted: {{ $spec.encrypted }}
              publiclyAccessible: {{ $spec.public }}
          {{- end }}
  - step: auto-ready
    functionRef: {name: function-auto-ready}
  - step: guardrails
    functionRef: {name: function-guardrails}
    input:
      apiVersion: guardrails.fn.crossplane.io/v1
      kind: Guardrails
      policies:
      - name: ownership
        target: Composite
        variables:
        - name: missing
          expression: "['team', 'project'].filter(name, xr.metadata.?labels[?name].orValue('') == '')"
        validations:
        - expression: size(variables.missing) == 0
          messageExpression: "'it needs the labels ' + variables.missing.join(', ')"
      - name: safe-databases
        match: [{group: rds.aws.*, kind: Instance}]
        validations:
        - expression: object.spec.forProvider.?storageEncrypted.orValue(false)
          message: its storage must be encrypted
        - expression: "!object.spec.forProvider.?publiclyAccessible.orValue(false)"
          message: it must not be public
      - name: regions
        when: object.?spec.forProvider.region.hasValue()
        validations:
        - expression: object.spec.forProvider.region in ['eu-west-1', 'eu-central-1']
          messageExpression: "'the region ' + object.spec.forProvider.region + ' is not allowed'"
      - name: size
        target: Composite
        variables:
        - name: storage
          expression: resources.map(k, resources[k].?spec.forProvider.allocatedStorage.orValue(0)).sum()
        validations:
        - expression: variables.storage <= 500
          messageExpression: "'it has %d GB of storage, and the cap is 500'.format([variables.storage])"
        - expression: size(resources) <= 3
          message: it has more than 3 resources
      - name: no-shrinking
        action: Warn
        match: [{group: rds.aws.*, kind: Instance}]
        when: oldObject != null
        validations:
        - expression: object.spec.forProvider.allocatedStorage >= oldObject.spec.forProvider.allocatedStorage
          message: AWS cannot shrink its storage
      deletionGuards:
      - match: [{key: db-main}]
        action: Fail
      - match: [{group: rds.aws.*}]
        action: Keep
      protections:
      - match: [{group: rds.aws.*, kind: Instance}]
        when: xr.spec.tier == 'production'
        reason: It holds production data. Change spec.tier first.
