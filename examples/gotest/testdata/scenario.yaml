# With a profile and no service, nothing is started, so the test takes seconds.
# Put a service in the profile's place, and the same test measures it live.
profile: {capacity: 400/s, saturation: 500/s, ready: 15s}
slo: {latency: 250ms, percentile: 95}
autoscaler: {signal: rps, target: 250/s, min: 2, max: 10, provisioning: 20s}
loads:
  - {name: day, diurnal: {trough: 200/s, peak: 2000/s}}
  - {name: launch, step: {from: 400/s, to: 1200/s}, expect: recover}
