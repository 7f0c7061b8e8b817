# The same pause and the same clients, with load shedding and a circuit breaker.
service:
  command: [setpoint, sample, serve, --partner, 40ms, --limit, 16, --breaker, 200ms]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable"}
dependencies:
  db: {postgres: {maxConnections: 30}, cpu: 300m}
requests: [/quote]
slo: {latency: 250ms}
timeout: 1s
profile: {capacity: 85/s, saturation: 98/s, ready: 1s} # four calls of 40 ms at a time
loads:
  - name: hiccup
    steady: {rate: 210/s, duration: 35s}
    faults: [{at: 8s, pause: db, for: 4s}]
    retry: {times: 3, after: 50ms}
    expect: recover
autoscaler: {signal: rps, target: 75/s, min: 3, max: 3, period: 1s}
