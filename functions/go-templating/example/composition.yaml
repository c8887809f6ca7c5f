apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: stores
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Store}
  mode: Pipeline
  pipeline:
  - step: buckets
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{- $xr := getCompositeResource . }}
          {{- if not $xr.spec.buckets }}
            {{- fail "spec.buckets must name at least one bucket" }}
          {{- end }}
          {{- $arns := list }}
          {{- range $name := $xr.spec.buckets }}
          {{- $key := printf "bucket-%s" $name }}
          {{- $arns = append $arns (getComposedResource $ $key).status.atProvider.arn }}
          ---
          apiVersion: s3.aws.m.upbound.io/v1beta1
          kind: Bucket
          metadata:
            annotations:
              {{ setResourceNameAnnotation $key }}
          spec:
            forProvider:
              region: {{ quote $xr.spec.region }}
              tags: {{ merge (dict "Name" $name) $xr.spec.tags | toJson }}
          {{- end }}
          ---
          apiVersion: {{ $xr.apiVersion }}
          kind: {{ $xr.kind }}
          status:
            arns: {{ compact $arns | toJson }}
  - step: ready
    functionRef: {name: function-auto-ready}
