# The sample shop as local processes on one SQLite file. Nothing enforces cpu on
# a process, so each replica keeps to it by itself.
name: sample shop
service:
  command: ["${SETPOINT}", sample, serve, --listen, "127.0.0.1:${PORT}", --cpu, 130m]
  ready: /healthz
  cpu: 130m
  env: {DATABASE: shop.db}
setup: ["${SETPOINT}", sample, migrate]
requests:
  - {path: /items/42, weight: 9}
  - {method: POST, path: /orders, body: '{"item": 42, "quantity": 1}', expect: 201}
slo: {latency: 250ms, percentile: 95, errors: 1%}
autoscaler: {period: 1s}
limits: {maxReplicas: 6}
