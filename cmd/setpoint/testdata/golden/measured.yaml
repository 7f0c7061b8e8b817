profile: ../../../../calibrate/result/testdata/version1-proved.json
slo: {latency: 250ms}
autoscaler: {platform: hpa, signal: cpu, target: 50, min: 2, max: 12}
loads:
  - {diurnal: {trough: 60/s, peak: 300/s}}
  - {name: launch, spike: {base: 100/s, peak: 300/s}, expect: recover}
expect: {capacity: 60/s, reaction: 30s, reversals: 4}
plan:
  growth: 8%/month
  price: 0.04 USD
  events: [{name: sale, peak: 1.5x, month: 2}, {name: festival, peak: 4x}]
