# The template composes a subnet only while it can read the VPC's ID, which is a common mistake.
version: 1
cases:
- name: without a guard, a missing ID deletes the subnet
  inputs:
    composition: &composition
      apiVersion: apiextensions.crossplane.io/v1
      kind: Composition
      metadata: {name: databases}
      spec: &spec
        compositeTypeRef: {apiVersion: example.org/v1, kind: Database}
        mode: Pipeline
        pipeline:
        - &compose
          step: compose
          functionRef: {name: function-go-templating}
          input:
            apiVersion: gotemplating.fn.crossplane.io/v1beta1
            kind: GoTemplate
            source: Inline
            inline:
              template: |
                apiVersion: ec2.aws.m.upbound.io/v1beta1
                kind: VPC
                metadata:
                  annotations:
                    {{ setResourceNameAnnotation "vpc" }}
                spec:
                  forProvider: {region: eu-west-1, cidrBlock: 10.0.0.0/16}
                {{- with dig "resources" "vpc" "resource" "status" "atProvider" "id" "" .observed }}
                ---
                apiVersion: ec2.aws.m.upbound.io/v1beta1
                kind: Subnet
                metadata:
                  annotations:
                    {{ setResourceNameAnnotation "subnet" }}
                spec:
                  forProvider: {region: eu-west-1, cidrBlock: 10.0.0.0/24, vpcId: {{ quote . }}}
                {{- end }}
        - &auto-ready {step: auto-ready, functionRef: {name: function-auto-ready}}
  expect: {ready: true, count: 2, survivesFaults: false}

- name: with a guard as the last step, nothing is deleted
  inputs:
    composition:
      <<: *composition
      spec:
        <<: *spec
        pipeline:
        - *compose
        - *auto-ready
        - step: guardrails
          functionRef: {name: function-guardrails}
          input:
            apiVersion: guardrails.fn.crossplane.io/v1
            kind: Guardrails
            deletionGuards: [{action: Keep}]
  expect: {ready: true, count: 2, survivesFaults: true}
