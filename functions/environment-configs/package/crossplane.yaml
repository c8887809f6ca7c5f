apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-environment-configs
  annotations:
    meta.crossplane.io/description: Merges EnvironmentConfigs into the pipeline's environment.
    meta.crossplane.io/license: Apache-2.0
spec:
  capabilities: [composition]
