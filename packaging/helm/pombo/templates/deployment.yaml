{{- $secret := required "existingSecret is required: the name of a Secret with pombo's keys and the URLs of its stores" .Values.existingSecret }}
{{- $_ := required "settings.POMBO_PUBLIC_URL is required: the URL at which people reach the console and the portal" .Values.settings.POMBO_PUBLIC_URL }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "pombo.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "pombo.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "pombo.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      # pombo finishes the attempts in flight, and one may take 60s.
      terminationGracePeriodSeconds: 90
      # A Service named pombo-redis would otherwise set variables that start with POMBO_.
      enableServiceLinks: false
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "pombo.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: pombo
          image: {{ required "image is required: build the Dockerfile, push it, and give its name" .Values.image | quote }}
          args: [serve, "--listen=:8080"]
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - secretRef: { name: {{ quote $secret }} }
          env:
            # Naming these keeps a pod from starting on a store of its own if the Secret lacks one.
            {{- range list "POMBO_API_KEY" "POMBO_ENCRYPTION_KEY" "POMBO_DATABASE" "POMBO_REDIS" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: { name: {{ quote $secret }}, key: {{ . }} }
            {{- end }}
            {{- range $name, $value := .Values.settings }}
            - name: {{ quote $name }}
              {{- if kindIs "slice" $value }}
              value: {{ join "," $value | quote }}
              {{- else if kindIs "string" $value }}
              value: {{ quote $value }}
              {{- else }}
              value: {{ toJson $value | quote }}
              {{- end }}
            {{- end }}
            {{- if .Values.tlsSecret }}
            - { name: POMBO_TLS_CERT, value: /etc/pombo/tls/tls.crt }
            - { name: POMBO_TLS_KEY, value: /etc/pombo/tls/tls.key }
            {{- end }}
          # An upgrade of the stored data may hold the first answer back for long.
          startupProbe: {{- include "pombo.probe" (dict "path" "/healthz" "tls" .Values.tlsSecret) | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 1800
          livenessProbe: {{- include "pombo.probe" (dict "path" "/healthz" "tls" .Values.tlsSecret) | nindent 12 }}
          readinessProbe: {{- include "pombo.probe" (dict "path" "/readyz" "tls" .Values.tlsSecret) | nindent 12 }}
            periodSeconds: 5
          lifecycle:
            # Requests still arrive until every proxy has heard that the pod is ending.
            preStop:
              exec: { command: [sleep, "5"] }
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            {{- if .Values.tlsSecret }}
            - { name: tls, mountPath: /etc/pombo/tls, readOnly: true }
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- if .Values.tlsSecret }}
        - name: tls
          secret: { secretName: {{ quote .Values.tlsSecret }} }
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
