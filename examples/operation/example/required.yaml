apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
  labels: {example.org/config: settings}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unrelated
  namespace: default
