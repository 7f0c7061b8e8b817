# Scaling out exhausts the database, and goodput falls as replicas rise.
# Each replica polls it and keeps a pool, so it is the fleet and not the load that fills it.
service:
  command: [setpoint, sample, serve, --partner, 40ms, --refresh, 6]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable"}
dependencies:
  db: {postgres: {maxConnections: 30}, cpu: 300m}
requests: [/quote]
slo: {latency: 250ms}
profile: {capacity: 85/s, saturation: 98/s, ready: 1s} # four calls of 40 ms at a time
loads: [{name: sale, step: {from: 75/s, to: 240/s, at: 5s, duration: 50s}}]
autoscaler:
  signal: rps
  target: 20/s
  min: 4
  max: 12
  period: 1s
  sustain: 6s
