# Required: an image built from the Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# Required: a Secret with POMBO_API_KEY, POMBO_ENCRYPTION_KEY, POMBO_DATABASE (a postgres:// URL)
# and POMBO_REDIS. Its other keys become variables too. Restart the pods after changing it.
existingSecret: ""

# Variables that are not secret. POMBO_PUBLIC_URL is required.
settings: {}

replicas: 2

# A kubernetes.io/tls Secret, to serve https. A renewal needs no restart.
tlsSecret: ""

resources:
  requests: { cpu: 250m, memory: 256Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
volumes: []
volumeMounts: []
