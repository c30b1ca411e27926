# Required. The repository that you pushed both targets of deploy/Dockerfile to.
image:
  repository: ""
  tag: 0.1.0
  cudaTag: 0.1.0-cuda
  pullSecrets: []

# Required. HOST:PORT, or several with commas between.
broker: ""

# Required. A claim that all nodes can mount (ReadWriteMany). It is mounted at /shop and holds `model`.
shopClaim: ""

# Required. A Secret whose keys become variables: FACETSTREAM_HTTP_TOKEN, and any of
# FACETSTREAM_KAFKA__USERNAME, __PASSWORD, __KEY_PASSWORD, __REGISTRY_USERNAME and __REGISTRY_PASSWORD.
secret: ""

# A Secret of certificates, mounted at /tls. Name its files in settings.kafka.
tlsSecret: ""

# An existing ServiceAccount for all pods, such as one with an IAM role for settings.kafka.aws_region.
serviceAccountName: ""

# The TOML file of docs/settings.md, for the workers and for retraining. For example:
#   prefix: shop
#   kafka: {sasl_mechanism: SCRAM-SHA-512, ca_file: /tls/ca.crt}
#   holdout: {share: 0.1}
settings: {}

worker:
  replicas: 2
  # Flags for the workers alone, such as [--source, clicks, --format, segment].
  args: []
  gpu: false
  # A worker uses one core, and holds two models while it takes up a new one.
  resources:
    requests: { cpu: 1, memory: 1Gi }
  storage: { size: 10Gi, className: "" }
  nodeSelector: {}
  tolerations: []

# Needs KEDA, and a Prometheus that scrapes the workers.
autoscaling:
  enabled: false
  prometheus: ""
  # More workers than the events topic has partitions would be idle.
  maxReplicas: 4
  lagPerWorker: 5000

# Exports the events topic to /shop/events, trains, and promotes a model that is no worse.
retraining:
  enabled: false
  schedule: "0 3 * * *"
  catalog: /shop/catalog.csv
  keepFor: 90d
  # Such as [--catalog-format, shopify].
  args: []
  gpu: false
  resources:
    requests: { cpu: 2, memory: 8Gi }
  nodeSelector: {}
  tolerations: []

# A PodMonitor and the rules in alerts.yaml. Needs the Prometheus Operator.
monitoring:
  enabled: false
  labels: {}
