# Set the image and the brokers, and create the Secret reviewpulse-kafka. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaling.yaml
images:
  # A reserved name: an unqualified one would pull an unrelated image from a public registry.
  - name: reviewpulse
    newName: registry.example.org/reviewpulse
    newTag: 0.1.0
# The generated name contains a hash of the settings, so changing one triggers a rolling update.
configMapGenerator:
  - name: reviewpulse
    literals:
      - REVIEWPULSE_BROKERS=kafka.example.org:9093
      - REVIEWPULSE_GROUP=reviewpulse
      - REVIEWPULSE_TOPICS=reviews.movie,reviews.library
      - REVIEWPULSE_PARTITIONS=6
      - REVIEWPULSE_TLS_CA_FILE=/etc/reviewpulse/kafka/ca.crt
      - REVIEWPULSE_SASL_MECHANISM=SCRAM-SHA-512
      - REVIEWPULSE_SASL_PASSWORD_FILE=/etc/reviewpulse/kafka/password
