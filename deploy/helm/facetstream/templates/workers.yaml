{{- $parts := dict "root" . "own" .Values.worker "gpu" .Values.worker.gpu "trains" false -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "facetstream.labels" . | nindent 4 }}
spec:
  serviceName: {{ .Release.Name }}-workers
  podManagementPolicy: Parallel
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  # A volume only copies the changelog, and an unused one would keep sessions that were deleted since.
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete, whenScaled: Delete }
  selector:
    matchLabels: {{- include "facetstream.workerLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "facetstream.workerLabels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "facetstream.settings" . | sha256sum | quote }}
    spec:
      {{- include "facetstream.pod" $parts | nindent 6 }}
      containers:
        - name: worker
          args: {{ concat (list "worker" "--http" "0.0.0.0:8080") (.Values.worker.args | default list) | toStrings | toJson }}
          {{- include "facetstream.container" $parts | nindent 10 }}
          ports:
            - { name: http, containerPort: 8080 }
          # The first start on a volume compiles the kernels.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          # Patient, since a rebalance makes all workers unready for a moment.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 3
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.worker.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.worker.storage.size | quote }} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "facetstream.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "facetstream.workerLabels" . | nindent 6 }}
