# What `setpoint explore` opens on. `make recorded` tunes it again.
name: sample shop
profile: result.json
slo: {latency: 250ms}
loads:
  - {name: day, diurnal: {trough: 60/s, peak: 420/s}}
  - {name: launch, spike: {base: 100/s, peak: 350/s, at: 3m, hold: 5m, duration: 20m}, expect: recover}
autoscaler: {provisioning: 20s}
