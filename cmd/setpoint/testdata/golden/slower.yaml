slo: {latency: 250ms}
profile: {capacity: 75/s, saturation: 85/s, ready: 10s, useful: 40s, ceiling: 600/s}
autoscaler: {signal: rps, target: 70, min: 2, max: 8}
loads:
  - {name: launch, step: {from: 150/s, to: 700/s}, retry: {times: 2}}
  - {name: outage, steady: {rate: 300/s}, faults: [{at: 5m, kill: 50%}], expect: recover}
