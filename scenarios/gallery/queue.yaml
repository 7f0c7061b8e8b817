# A whole calibration of workers on a Redis list.
# They share a database, and count what they have done in Redis.
name: sample workers
service:
  command: [setpoint, sample, work, --key, jobs]
  cpu: 120m
  memory: 128Mi
  env: {QUEUE: "redis://redis", DATABASE: "postgres://app:app@db/app?sslmode=disable"}
dependencies:
  db: {postgres: {maxConnections: 50}, cpu: 130m}
  redis: {redis: {}}
setup: [setpoint, sample, migrate]
queue:
  list: jobs
  completed: {key: "jobs:done"}
  distinct: {key: "jobs:seen"}
slo: {wait: 10s}
autoscaler: {period: 1s}
limits: {maxReplicas: 10}
