# Everything that the chart can do, turned on.
image: { repository: registry.example/facetstream }
broker: kafka.example:9093
shopClaim: shop
secret: facetstream
tlsSecret: kafka-certificates
serviceAccountName: facetstream
settings:
  prefix: shop
  kafka: { sasl_mechanism: SCRAM-SHA-512, ca_file: /tls/ca.crt, partitions: 8 }
  holdout: { share: 0.1 }
worker:
  args: [--source, clicks, --format, segment]
  gpu: true
autoscaling: { enabled: true, prometheus: "http://prometheus.monitoring:9090", maxReplicas: 8 }
retraining:
  enabled: true
  args: [--catalog-format, shopify]
monitoring: { enabled: true }
