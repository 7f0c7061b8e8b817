# traffic.csv is two made-up days, laid out as Grafana exports them.
name: shop
slo: {latency: 250ms, percentile: 95}
profile: {capacity: 400/s, saturation: 500/s, cpu: 80%, ready: 15s}
autoscaler: {file: hpa.yaml, provisioning: 20s}
loads: [{name: traffic, trace: traffic.csv}]
