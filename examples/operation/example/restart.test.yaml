version: 1
inputs:
  operation: operation.yaml
  watched: watched.yaml
  credentials: credentials.yaml
cases:
- name: restarts the Deployments that use the ConfigMap
  mode: render
  expect:
    count: 1
    resources:
      Deployment/web:
        spec: {template: {metadata: {annotations: {example.org/config-checksum: {$exists: true}}}}}
    xr: {status: {pipeline: [{step: restart, output: {restarted: [web]}}]}}
