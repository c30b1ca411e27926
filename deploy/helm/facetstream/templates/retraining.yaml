{{- if .Values.retraining.enabled }}
{{- $own := .Values.retraining }}
{{- $parts := dict "root" . "own" $own "gpu" $own.gpu "trains" true }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name }}-retraining
  labels: {{- include "facetstream.labels" . | nindent 4 }}
spec:
  schedule: {{ quote $own.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels: {{- include "facetstream.labels" . | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "facetstream.pod" $parts | nindent 10 }}
            - { name: data, emptyDir: {} }
          initContainers:
            - name: export
              args: [export, --out, /shop/events, --keep-for, {{ quote $own.keepFor }}]
              {{- include "facetstream.container" $parts | nindent 14 }}
          containers:
            - name: retrain
              args: {{ concat (list "retrain" "--events" "/shop/events" "--catalog" $own.catalog) ($own.args | default list) | toStrings | toJson }}
              {{- include "facetstream.container" $parts | nindent 14 }}
{{- end }}
