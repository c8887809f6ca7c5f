apiVersion: ops.crossplane.io/v1alpha1
kind: WatchOperation
metadata:
  name: restart-on-change
spec:
  watch:
    apiVersion: v1
    kind: ConfigMap
  operationTemplate:
    spec:
      mode: Pipeline
      pipeline:
      - step: restart
        functionRef:
          name: function-operation
        credentials:
        - name: checksum
          source: Secret
          secretRef: {namespace: crossplane-system, name: checksum}
