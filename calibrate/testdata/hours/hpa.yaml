# What ran on the test cluster while these hours were recorded.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: sample}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: sample}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sample}
spec:
  template:
    spec:
      containers:
        - name: main
          readinessProbe:
            httpGet: {path: /healthz, port: 9000}
            periodSeconds: 1
            timeoutSeconds: 2
            failureThreshold: 10
          resources: {requests: {cpu: 100m}, limits: {cpu: 100m}}
