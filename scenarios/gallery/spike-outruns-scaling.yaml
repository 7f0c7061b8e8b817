# A service that takes 15 s to start meets a surge that everyone knew was coming.
service:
  command: [setpoint, sample, serve, --partner, 40ms, --boot, 15s]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: none}
requests: [/quote]
slo: {latency: 250ms, maxBreach: 10s}
profile: {capacity: 85/s, saturation: 98/s, ready: 16s} # four calls of 40 ms at a time
loads: [{name: tickets, start: "2026-03-02 08:59:58", spike: {base: 100/s, peak: 320/s, at: 25s, rise: 2s, hold: 28s, duration: 60s}}]
autoscaler:
  signal: rps
  target: 60/s
  min: 2
  max: 6
  period: 1s
