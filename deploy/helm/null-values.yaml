# Laid over example-values.yaml: every value that may be emptied, set to null as Helm's users do.
image: { pullSecrets: null }
tlsSecret: null
serviceAccountName: null
settings: null
worker: &emptied { args: null, gpu: null, resources: null, nodeSelector: null, tolerations: null }
retraining: *emptied
monitoring: { labels: null }
