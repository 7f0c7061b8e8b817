# MediaWiki as it was once measured, for following the tutorial without Docker.
name: mediawiki
profile: measured.json
slo: {latency: 1s}
timeout: 5s
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
