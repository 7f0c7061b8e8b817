slo: {wait: 1m}
profile: {capacity: 10/s, ready: 10s}
autoscaler: {platform: keda, signal: backlog, target: 900, max: 12}
loads: [{steady: {rate: 20/s}}, {burst: {jobs: 3000, at: 5m, duration: 20m}}]
