# The sample shop with PostgreSQL, on a host whose speed wandered.
slo: {latency: 1s}
autoscaler: {file: hpa.yaml}
history: {file: wandering.csv}
