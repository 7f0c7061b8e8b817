# Scale-in kills the requests in flight on a replica that ends as soon as it is told to.
service:
  command: [setpoint, sample, serve, --partner, 2s, --slots, 200, --abrupt]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: none}
requests: [/quote]
slo: {latency: 3s, errors: 0.5%}
profile: {capacity: 85/s, saturation: 100/s, ready: 1s} # 200 calls of 2 s at a time
loads: [{name: evening, step: {from: 230/s, to: 50/s, at: 5s, duration: 35s}}]
autoscaler: {signal: rps, target: 60/s, min: 1, max: 4, period: 1s}
