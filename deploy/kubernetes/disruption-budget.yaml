apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: reviewpulse
spec:
  maxUnavailable: 1
  # While Kafka is unreachable no pod is ready, which must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: reviewpulse
