name: shop
service:
  image: setpoint:test
  args: [sample, serve, --listen, ":8080"]
  ready: /healthz
  cpu: 120m
  memory: 128Mi
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable"}
dependencies:
  db: {postgres: {maxConnections: 50}, cpu: 500m}
setup: [/setpoint, sample, migrate]
requests:
  - {path: "/items/{{id}}", ranges: {id: 1..50}, weight: 9}
  - {method: POST, path: /orders, body: '{"item": 42, "quantity": 1}', expect: 201}
slo: {latency: 250ms}
loads: [{diurnal: {trough: 1x, peak: 4x}}]
