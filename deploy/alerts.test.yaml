# promtool test rules deploy/alerts.test.yaml
rule_files: [helm/facetstream/alerts.yaml]
tests:
  - name: a sound worker raises nothing, until its model is old
    interval: 4m
    input_series:
      - { series: facetstream_ready, values: 1+0x5100 }
      - { series: facetstream_lag, values: 2000+0x5100 }
      - { series: facetstream_learning_lag_seconds, values: 1+0x5100 }
      - { series: facetstream_reload_refused, values: 0+0x5100 }
      - { series: facetstream_events_total, values: 0+240000x5100 }
      - { series: 'facetstream_pages_total{page="product"}', values: 0+200000x5100 }
      - { series: facetstream_fallbacks_total, values: 0+100x5100 }
      - { series: 'facetstream_dead_letters_total{kind="invalid"}', values: 0+10x5100 }
      - { series: 'facetstream_model_created_timestamp_seconds{arm="model"}', values: 0+0x5100 }
    promql_expr_test:
      - { expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 13d, exp_samples: [] }
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 14d2h
        exp_samples: [{ labels: '{alertname="FacetstreamModelOld"}', value: 1 }]
  - name: a failing worker raises the others, and a vanished one the last
    interval: 1m
    input_series:
      - { series: facetstream_ready, values: 0+0x40 }
      - { series: facetstream_lag, values: 2000+0x40 }
      - { series: facetstream_learning_lag_seconds, values: 0+60x40 }
      - { series: facetstream_reload_refused, values: 1+0x40 }
      - { series: facetstream_rules_refused, values: 1+0x40 }
      - { series: facetstream_events_total, values: 0+600x40 }
      - { series: 'facetstream_pages_total{page="product"}', values: 0+500x40 }
      - { series: facetstream_fallbacks_total, values: 0+100x40 }
      - { series: 'facetstream_dead_letters_total{kind="invalid"}', values: 0+10x40 }
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="FacetstreamNotReady"}', value: 1 }
          - { labels: '{alertname="FacetstreamLagging"}', value: 1 }
          - { labels: '{alertname="FacetstreamLearningBehind"}', value: 1 }
          - { labels: '{alertname="FacetstreamDeadLetters"}', value: 1 }
          - { labels: '{alertname="FacetstreamUnknownProducts"}', value: 1 }
          - { labels: '{alertname="FacetstreamReloadRefused"}', value: 1 }
          - { labels: '{alertname="FacetstreamRulesRefused"}', value: 1 }
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 1h
        exp_samples: [{ labels: '{alertname="FacetstreamDown"}', value: 1 }]
