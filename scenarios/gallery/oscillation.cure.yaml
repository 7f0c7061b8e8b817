# A dead band and a scale-in window keep chance from moving the fleet.
service:
  command: [setpoint, sample, serve, --partner, 40ms]
  ready: /healthz
  cpu: 250m
  env: {DATABASE: none}
requests: [/quote]
slo: {latency: 250ms}
profile: {capacity: 85/s, saturation: 98/s, ready: 1s} # four calls of 40 ms at a time
loads: [{name: afternoon, steady: {rate: 180/s, duration: 45s}}]
autoscaler:
  signal: rps
  target: 60/s
  max: 6
  period: 1s
  window: 5s
  tolerance: 10%
  scaleInWindow: 1m
expect: {reversals: 2}
