# A whole calibration of the sample shop.
# Its database is sized to run out of CPU before a machine with two cores does.
name: sample shop
service:
  command: [setpoint, sample, serve]
  ready: /healthz
  cpu: 120m
  memory: 128Mi
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable&synchronous_commit=off"}
dependencies:
  db: {postgres: {maxConnections: 50}, cpu: 140m}
setup: [setpoint, sample, migrate]
requests:
  - {path: /items/42, weight: 9}
  - {method: POST, path: /orders, body: '{"item": 42, "quantity": 1}', expect: 201}
slo: {latency: 250ms, percentile: 95, errors: 1%}
autoscaler: {period: 1s}
limits: {maxReplicas: 12}
