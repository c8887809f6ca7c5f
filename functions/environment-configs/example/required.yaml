apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: company
data:
  region: eu-west-1
  tags: {company: example}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: production
  labels: {stage: production}
data:
  region: eu-central-1
  tags: {backup: daily}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: development
  labels: {stage: development}
data:
  tags: {backup: never}
