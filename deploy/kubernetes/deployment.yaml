apiVersion: apps/v1
kind: Deployment
metadata:
  name: reviewpulse
  labels:
    app.kubernetes.io/name: reviewpulse
spec:
  # No `replicas`: each apply would overwrite the autoscaler's replica count.
  selector:
    matchLabels:
      app.kubernetes.io/name: reviewpulse
  minReadySeconds: 10
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reviewpulse
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # A Service named reviewpulse-something would set REVIEWPULSE_* variables.
      enableServiceLinks: false
      # The final commit may take 20 s.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: reviewpulse
      containers:
        - name: reviewpulse
          image: reviewpulse
          envFrom:
            - configMapRef:
                name: reviewpulse
          env:
            - name: REVIEWPULSE_SASL_USERNAME
              valueFrom:
                secretKeyRef:
                  name: reviewpulse-kafka
                  key: username
          ports:
            - name: metrics
              containerPort: 9464
          # The port opens once the model is loaded.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          # /healthz succeeds while Kafka is unreachable, so an outage causes no restart.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          # No CPU limit: a worker uses about one core, and throttling would delay its heartbeats.
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: kafka
              mountPath: /etc/reviewpulse/kafka
              readOnly: true
      volumes:
        - name: kafka
          secret:
            secretName: reviewpulse-kafka
            defaultMode: 288 # 0440
