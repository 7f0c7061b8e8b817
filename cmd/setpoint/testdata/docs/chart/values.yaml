autoscaling:
  enabled: false
  maxReplicas: 20
  targetCPUUtilizationPercentage: 80
