# The shop, as it runs today.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      containers:
        - {name: istio-proxy, resources: {requests: {cpu: 50m}}}
        - name: web
          image: shop:1.4
          resources: {requests: {cpu: 200m}, limits: {cpu: 1}}
          readinessProbe: {httpGet: {path: /healthz, port: 9000}, initialDelaySeconds: 20}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: shop-hpa
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}

  minReplicas: 1   # to save money
  maxReplicas: 10
  metrics:
  - type: Resource
    resource:
      name: cpu
      target:
        type: AverageValue
        averageValue: 200m

# Nothing comes after this.
