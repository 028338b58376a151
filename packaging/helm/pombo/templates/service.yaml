apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "pombo.labels" . | nindent 4 }}
spec:
  selector: {{- include "pombo.labels" . | nindent 4 }}
  ports:
    - { name: {{ if .Values.tlsSecret }}https{{ else }}http{{ end }}, port: 8080, targetPort: http }
