# The hour of `make test-history`, in which every request takes the same CPU.
slo: {latency: 1s}
autoscaler: {file: hpa.yaml}
history: {file: steady.csv}
