groups:
  - name: facetstream
    rules:
      - alert: FacetstreamDown
        expr: absent(facetstream_ready)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker or server is being scraped.
      - alert: FacetstreamNotReady
        expr: facetstream_ready == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The worker is still restoring, or cannot reach Kafka.
      - alert: FacetstreamLagging
        expr: facetstream_lag > 1000 and facetstream_lag > 10 * rate(facetstream_events_total[5m])
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The worker is more than ten seconds behind. Add workers.
      - alert: FacetstreamLearningBehind
        expr: facetstream_learning_lag_seconds > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The counts are over a minute behind. Kafka refuses the lessons topic, or the worker lacks CPU.
      - alert: FacetstreamDeadLetters
        expr: sum without (kind) (rate(facetstream_dead_letters_total[10m])) > 0.01 * rate(facetstream_events_total[10m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of the messages cannot be used. The dead letters say why.
      - alert: FacetstreamUnknownProducts
        expr: rate(facetstream_fallbacks_total[15m]) > ignoring (page) 0.1 * rate(facetstream_pages_total{page="product"}[15m])
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 10% of the views name a product that the catalogue lacks. Push the catalogue.
      - alert: FacetstreamReloadRefused
        expr: facetstream_reload_refused == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The model or catalogue on disk is refused, so a restart may fail. The log says why.
      - alert: FacetstreamRulesRefused
        expr: facetstream_rules_refused == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The rules on disk are refused, so the old ones serve and a restart would fail. The log says why.
      - alert: FacetstreamModelOld
        expr: time() - facetstream_model_created_timestamp_seconds{arm="model"} > 14 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The model is over 14 days old. Retraining has failed, or its models were worse.
