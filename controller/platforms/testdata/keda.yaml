apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shop
spec:
  scaleTargetRef:
    name: shop
  maxReplicaCount: 10
  fallback: {failureThreshold: 3, replicas: 6}
  triggers:
    - type: prometheus
      name: hits
      metadata:
        query: 60 * sum(rate(hits_total[2m]))
        threshold: "1200" # a minute
    - type: cron
      metadata: {timezone: UTC, start: 0 8 * * *, end: 0 18 * * *, desiredReplicas: "3"}
