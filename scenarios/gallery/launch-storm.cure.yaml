# The same replicas start one at a time.
service:
  command: [setpoint, sample, serve, --partner, 40ms, --preload, 100]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable"}
dependencies:
  db: {postgres: {maxConnections: 60}, cpu: 300m}
requests: [/quote]
slo: {latency: 250ms, maxBreach: 5s}
profile: {capacity: 85/s, saturation: 98/s, ready: 4s} # four calls of 40 ms at a time
loads: [{name: opening, step: {from: 22/s, to: 140/s, at: 5s, duration: 45s}}]
autoscaler:
  signal: rps
  target: 12/s
  min: 2
  max: 12
  period: 1s
  sustain: 3s
  guardrails: {starting: 1}
