# Headless, so the name resolves to every pod, as deploy/prometheus/prometheus.yml expects.
apiVersion: v1
kind: Service
metadata:
  name: reviewpulse
  labels:
    app.kubernetes.io/name: reviewpulse
spec:
  clusterIP: None
  # Prometheus must also scrape a pod that is not ready because Kafka is unreachable.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: reviewpulse
  ports:
    - name: metrics
      port: 9464
      targetPort: metrics
