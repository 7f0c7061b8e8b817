# Gitea, in Go, on PostgreSQL.
name: gitea
service:
  image: setpoint-apps
  command: [sh, /conf/run, web]
  volumes: ["./conf:/conf:ro"]
  port: 3000
  ready: /api/healthz
  cpu: 250m
  memory: 512Mi
dependencies:
  db: {postgres: {maxConnections: 400}, cpu: 8}
setup: [sh, /conf/setup]
requests:
  - {path: /explore/repos, weight: 2}
  - {path: /explore/users, weight: 2}
  - {path: "/user{{n}}", ranges: {n: 1..8}, weight: 4}
  - /user/login
slo: {latency: 500ms}
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
