# The wandering hour, with the fleet's recorded CPU in place of its rate: one request a second is 1m.
slo: {latency: 1s}
autoscaler: {file: hpa.yaml}
history: {file: wandering-cpu.csv}
profile: {capacity: 90/s, cpu: 90%, ready: 1s}
