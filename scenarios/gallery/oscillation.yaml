# A narrow dead band and short cooldowns thrash under a steady load.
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
  window: 1s
  tolerance: 0%
  sustain: 0s
  scaleOutCooldown: 0s
  scaleInCooldown: 0s
  scaleInWindow: 0s
expect: {reversals: 2}
