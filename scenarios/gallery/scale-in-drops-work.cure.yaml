# The replica is out of the balancer for longer than a request takes, before it is told to end.
service:
  command: [setpoint, sample, serve, --partner, 2s, --slots, 200, --abrupt]
  ready: /healthz
  cpu: 250m
  preStop: 3s
  env: {DATABASE: none}
requests: [/quote]
slo: {latency: 3s, errors: 0.5%}
profile: {capacity: 85/s, saturation: 100/s, ready: 1s} # 200 calls of 2 s at a time
loads: [{name: evening, step: {from: 230/s, to: 50/s, at: 5s, duration: 35s}}]
autoscaler: {signal: rps, target: 60/s, min: 1, max: 4, period: 1s}
