# Mailman's web front, in Python under Gunicorn, on PostgreSQL.
name: mailman
service:
  image: setpoint-apps
  command: [gunicorn, --chdir, /usr/share/mailman3-web, --bind, ":8000", --workers, "1", --threads, "4", "wsgi:application"]
  env: {DJANGO_SETTINGS_MODULE: on_postgres, PYTHONPATH: /conf}
  volumes: ["./conf:/conf:ro"]
  port: 8000
  ready: /accounts/login/
  cpu: 500m
  memory: 512Mi
dependencies:
  db: {postgres: {maxConnections: 400}}
setup: [sh, /conf/setup]
requests:
  - /hyperkitty/
  - {path: /hyperkitty/list/news@example.com/, weight: 2}
  - {path: /hyperkitty/list/news@example.com/2024/1/, weight: 2}
slo: {latency: 500ms}
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
