apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: reviewpulse
spec:
  scaleTargetRef:
    name: reviewpulse
  minReplicaCount: 2
  # Two topics of six partitions. A thirteenth pod would have no partition assigned.
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Lag falls to zero as soon as there are enough pods, and each scaling step causes a rebalance.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 120}
  triggers:
    - type: kafka
      name: movie
      authenticationRef:
        name: reviewpulse-kafka
      metadata:
        topic: reviews.movie
        <<: &lag
          bootstrapServersFromEnv: REVIEWPULSE_BROKERS
          consumerGroupFromEnv: REVIEWPULSE_GROUP
          tls: enable
          sasl: scram_sha512
          # As in the service. Under `latest`, KEDA would not detect the backlog of a new group.
          offsetResetPolicy: earliest
          lagThreshold: "10000"
          # A transactional producer's commit marker leaves a lag of 1 in each partition.
          activationLagThreshold: "6"
          # Otherwise each trigger is capped at its topic's six partitions, and the group at six pods.
          allowIdleConsumers: "true"
    - type: kafka
      name: library
      authenticationRef:
        name: reviewpulse-kafka
      metadata:
        topic: reviews.library
        <<: *lag
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: reviewpulse-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: reviewpulse-kafka, key: username}
    - {parameter: password, name: reviewpulse-kafka, key: password}
    - {parameter: ca, name: reviewpulse-kafka, key: ca.crt}
