apiVersion: v1
kind: Secret
metadata:
  name: checksum
  namespace: crossplane-system
data:
  salt: b25seS1hbi1leGFtcGxl
