slo: {latency: 250ms}
profile: {capacity: 100/s, saturation: 110/s, ready: 10s, useful: 20s}
autoscaler: {signal: rps, target: 70, min: 2, max: 8}
loads:
  - {name: launch, step: {from: 150/s, to: 700/s}, retry: {times: 2}}
  - {name: outage, steady: {rate: 300/s}, faults: [{at: 5m, kill: 50%}], expect: recover}
