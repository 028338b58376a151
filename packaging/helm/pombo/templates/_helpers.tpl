{{- define "pombo.labels" -}}
app.kubernetes.io/name: pombo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "pombo.probe" -}}
httpGet: { path: {{ .path }}, port: http, scheme: {{ if .tls }}HTTPS{{ else }}HTTP{{ end }} }
timeoutSeconds: 5
{{- end }}
