apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
  annotations: {run.googleapis.com/ingress: internal}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/maxScale: "10"
    spec:
      containerConcurrency: 40
      containers:
        - image: shop:1.4
