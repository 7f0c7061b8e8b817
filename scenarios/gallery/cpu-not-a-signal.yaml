# An I/O-bound service on a CPU policy never scales.
service:
  command: [setpoint, sample, serve, --partner, 40ms]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: none}
requests: [/quote]
slo: {latency: 250ms}
profile: {capacity: 85/s, saturation: 98/s, ready: 1s} # four calls of 40 ms at a time
loads: [{name: lunch, step: {from: 110/s, to: 280/s, at: 8s, duration: 40s}, expect: recover}]
autoscaler: {signal: cpu, target: 60%, min: 2, max: 6, period: 1s}
