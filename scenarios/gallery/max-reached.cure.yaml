# Max covers the peak, with some to spare for draining.
service:
  command: [setpoint, sample, work, --partner, 100ms]
  cpu: 250m
  env: {QUEUE: "redis://redis", DATABASE: none}
dependencies:
  redis: {redis: {}}
queue: {list: jobs, completed: {key: "jobs:done"}, distinct: {key: "jobs:seen"}}
slo: {wait: 5s}
profile: {capacity: 9.8/s, ready: 1s} # one job of 100 ms at a time
loads: [{name: import, step: {from: 25/s, to: 55/s, at: 5s, hold: 25s, duration: 45s}}]
autoscaler: {signal: backlog, target: 10, min: 2, max: 7, period: 1s}
