apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {kind: Deployment, name: shop}
  maxReplicas: 10
  metrics: [{type: Pods, pods: {metricName: hits, targetAverageValue: '1200'}}, {type: Resource, resource: {name: memory, targetAverageUtilization: 70}}]
