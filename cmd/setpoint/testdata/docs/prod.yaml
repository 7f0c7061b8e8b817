autoscaling:
  enabled: true
  targetCPUUtilizationPercentage: 80
