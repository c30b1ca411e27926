{{- define "facetstream.labels" -}}
app.kubernetes.io/name: facetstream
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "facetstream.workerLabels" -}}
{{ include "facetstream.labels" . }}
app.kubernetes.io/component: worker
{{- end }}

{{- define "facetstream.settings" -}}
{{ merge (dict "broker" (required "Set broker." .Values.broker)) (.Values.settings | default dict) | toToml }}
{{- end }}

{{/* What every pod has, ending in its list of volumes. Takes the root, and the worker's or retraining's values. */}}
{{- define "facetstream.pod" -}}
{{- $values := .root.Values -}}
# Kubernetes would otherwise set FACETSTREAM_* variables for a service of that name.
enableServiceLinks: false
automountServiceAccountToken: false
{{- with $values.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ $values.image.pullSecrets | default list | toJson }}
nodeSelector: {{ .own.nodeSelector | default dict | toJson }}
tolerations: {{ .own.tolerations | default list | toJson }}
volumes:
  - { name: tmp, emptyDir: {} }
  - { name: settings, configMap: { name: {{ .root.Release.Name | quote }} } }
  - name: shop
    persistentVolumeClaim: { claimName: {{ required "Set shopClaim." $values.shopClaim | quote }} }
  {{- with $values.tlsSecret }}
  - { name: tls, secret: { secretName: {{ quote . }} } }
  {{- end }}
{{- end }}

{{/* What every container has. `trains` picks the image with torch, and lets it write to /shop. */}}
{{- define "facetstream.container" -}}
{{- $values := .root.Values -}}
{{- $tag := ternary $values.image.tag $values.image.cudaTag (not (or .trains .gpu)) -}}
{{- $resources := deepCopy (.own.resources | default dict) -}}
{{- if .gpu }}{{ $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" 1)) }}{{ end -}}
image: "{{ required "Set image.repository." $values.image.repository }}:{{ $tag }}"
resources: {{ toJson $resources }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
env:
  - { name: FACETSTREAM_CONFIG, value: /settings/facetstream.toml }
  - { name: FACETSTREAM_MODEL, value: /shop/model }
  - { name: FACETSTREAM_DEVICE, value: {{ ternary "cpu" "cuda" (not .gpu) }} }
envFrom:
  - secretRef: { name: {{ required "Set secret." $values.secret | quote }} }
volumeMounts:
  - { name: data, mountPath: /data }
  - { name: tmp, mountPath: /tmp }
  - { name: settings, mountPath: /settings, readOnly: true }
  - { name: shop, mountPath: /shop, readOnly: {{ not .trains }} }
  {{- if $values.tlsSecret }}
  - { name: tls, mountPath: /tls, readOnly: true }
  {{- end }}
{{- end }}
